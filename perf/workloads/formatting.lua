local chars = 0
for n = 0, 500000 - 1 do
  local line = "line " .. n .. ": " .. tostring(n % 3 == 0) .. ", square " .. n * n
  chars = chars + #line
  if n % 5000 == 0 then print(line) end
end
print(chars)
