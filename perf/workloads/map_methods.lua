local seen, total = {}, 0
for n = 0, 600000 - 1 do
  local node = { kind = "leaf", weight = n % 13, next = n * 7919 % 50021 }
  local key = node.next
  if seen[key] ~= nil then
    total = total + seen[key]
    seen[key] = nil
  else
    seen[key] = node.weight
  end
end
local keys = {}
for key in pairs(seen) do keys[#keys + 1] = tostring(key) end
table.sort(keys)
print("total " .. total .. " left " .. #keys)
