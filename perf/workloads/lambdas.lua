local function fold(items, start, step)
  local result = start
  for i = 1, #items do result = step(result, items[i]) end
  return result
end

local items = {}
for i = 0, 19 do items[i + 1] = i * i end
local total = 0
for round = 0, 100000 - 1 do
  local scale = function(x) return x * round end
  total = fold(items, total, function(sum, x) return (sum + scale(x)) % 1000000007 end)
end
print("total " .. total)
