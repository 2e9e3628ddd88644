local function class()
  local methods = {}
  methods.__index = methods
  return methods
end

local Square, Rectangle, Triangle, Stack = class(), class(), class(), class()
function Square:area() return self.side * self.side end
function Rectangle:area() return self.width * self.height end
function Triangle:area() return self.width * self.height % 97 end
function Stack:push(item) local items = self.items; items[#items + 1] = item end
function Stack:pop()
  local items = self.items
  local item = items[#items]
  items[#items] = nil
  return item
end
function Stack:size() return #self.items end

local shapes = {}
for i = 0, 199 do
  shapes[#shapes + 1] = setmetatable({ side = i }, Square)
  shapes[#shapes + 1] = setmetatable({ width = i, height = 3 }, Rectangle)
  shapes[#shapes + 1] = setmetatable({ width = i, height = 5 }, Triangle)
end
local total = 0
for _ = 1, 3000 do
  local stack = setmetatable({ items = {} }, Stack)
  for i = 1, #shapes do stack:push(shapes[i]:area()) end
  while stack:size() > 0 do total = (total + stack:pop()) % 1000000007 end
end
print("total " .. total)
