local Meter, Tank = {}, {}
Meter.__index, Tank.__index = Meter, Tank
function Meter:add(n) self.count = self.count + n end
function Tank:area() return self.width * self.depth end
function Tank:volume()
  if self.cached == nil then self.cached = self:area() * 10 end
  return self.cached
end
function Tank:add(n) return self.meter:add(n) end

local Main = { reads = 0 }
local tank = setmetatable({ width = 3, depth = 4, meter = setmetatable({ count = 0 }, Meter) }, Tank)
for i = 0, 2000000 - 1 do
  tank.width = i % 10
  tank:add(tank:area() + tank:volume())
  Main.reads = Main.reads + 2
end
print("count " .. tank.meter.count .. " reads " .. Main.reads)
