local function trim(text) return text:match("^%s*(.-)%s*$") end

local total = 0
for n = 0, 100000 - 1 do
  local row = "  alpha,beta gamma," .. n .. trim(",delta;epsilon  ")
  local cells = {}
  for cell in trim(row):gmatch("[^,]+") do cells[#cells + 1] = cell end
  total = total + tonumber(cells[3])
  local joined = table.concat(cells, " | "):gsub("gamma", "g"):upper()
  if joined:sub(1, 5) == "ALPHA" and joined:find("DELTA", 1, true) then
    total = total + joined:find("|", 9, true) - 1
  end
  total = total + #joined:sub(7)
end
print("total " .. total)
