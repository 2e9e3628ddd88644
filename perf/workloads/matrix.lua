local function make(n, seed)
  local rows = {}
  for i = 1, n do
    local row = {}
    for j = 1, n do row[j] = ((i - 1) * seed + (j - 1) * 7) % 100 end
    rows[i] = row
  end
  return rows
end

local function multiply(a, b, n)
  local c = make(n, 0)
  for i = 1, n do
    for j = 1, n do
      local sum = 0
      for k = 1, n do sum = sum + a[i][k] * b[k][j] end
      c[i][j] = sum % 1009
    end
  end
  return c
end

local n = 100
local a, b = make(n, 3), make(n, 11)
for _ = 1, 12 do a = multiply(a, b, n) end
local trace = 0
for i = 1, n do trace = trace + a[i][i] end
print("trace " .. trace)
