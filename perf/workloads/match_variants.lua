local rest = { tag = "Rest" }

local function command(n)
  local choice = n % 4
  if choice == 0 then return rest end
  if choice == 1 then return { tag = "Climb", by = n % 7 } end
  return { tag = "Advance", by = n % 5 }
end

local place = { x = 0, y = 0 }
for n = 0, 1500000 - 1 do
  local next = command(n)
  if next.tag == "Advance" then
    place = { x = place.x + next.by, y = place.y }
  elseif next.tag == "Climb" then
    place = { x = place.x, y = place.y + next.by }
  end
end
print("at " .. place.x .. " " .. place.y)
