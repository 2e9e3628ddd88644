local function sort(items, low, high)
  if low >= high then return end
  local pivot = items[math.floor((low + high) / 2)]
  local i, j = low, high
  while i <= j do
    while items[i] < pivot do i = i + 1 end
    while items[j] > pivot do j = j - 1 end
    if i <= j then
      items[i], items[j] = items[j], items[i]
      i, j = i + 1, j - 1
    end
  end
  sort(items, low, j)
  sort(items, i, high)
end

local items, state = {}, 7
for n = 1, 300000 do
  state = state * 48271 % 2147483647
  items[n] = state
end
sort(items, 1, #items)
local hash = 0
for i = 1, #items do hash = (hash * 31 + items[i]) % 1000000007 end
print("hash " .. hash)
