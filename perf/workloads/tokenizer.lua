local Scanner = {}
Scanner.__index = Scanner
function Scanner:peek() return self.source:sub(self.at, self.at) end
function Scanner:isDigit(ch) return ch >= "0" and ch <= "9" end
function Scanner:isLetter(ch) return ch >= "a" and ch <= "z" or ch == "_" end

function Scanner:next()
  while self:peek() == " " or self:peek() == "\n" do self.at = self.at + 1 end
  local start, ch = self.at, self:peek()
  if ch == "" then return nil end
  local kind = "symbol"
  self.at = self.at + 1
  if self:isDigit(ch) then
    kind = "number"
    while self:isDigit(self:peek()) do self.at = self.at + 1 end
  elseif self:isLetter(ch) then
    kind = "name"
    while self:isLetter(self:peek()) or self:isDigit(self:peek()) do self.at = self.at + 1 end
  end
  return { kind = kind, text = self.source:sub(start, self.at - 1) }
end

local lines = {}
for i = 0, 199 do lines[i + 1] = "local value_" .. i .. " = (first_operand + " .. i * 37 .. ") * scale\n" end
local source = table.concat(lines)
local names, chars = 0, 0
for _ = 1, 100 do
  local scanner = setmetatable({ source = source, at = 1 }, Scanner)
  while true do
    local token = scanner:next()
    if token == nil then break end
    if token.kind == "name" then names = names + 1 end
    chars = chars + #token.text
  end
end
print("names " .. names .. " chars " .. chars)
