local function share(n)
  if n % 50 == 0 then error("division by zero") end
  return 1000 % (n % 50)
end

local total, failed, closed = 0, 0, 0
for n = 0, 2000000 - 1 do
  local ok, result = pcall(share, n)
  if ok then total = total + result else failed = failed + 1 end
  closed = closed + 1
end
print("total " .. total .. " failed " .. failed .. " closed " .. closed)
