-- Spends three quarters of its time in price(), and the rest in ship().

local function price(seconds)
  local total, finish = 0, os.clock() + seconds
  while os.clock() < finish do
    for item = 1, 20000 do total = total + item % 7 end
  end
  return total
end

local function ship(seconds)
  local weight, finish = 0, os.clock() + seconds
  while os.clock() < finish do
    for item = 1, 20000 do weight = weight + item // 3 end
  end
  mark("shipped")
  return weight
end

local function serve()
  return price(0.45) + ship(0.15)
end

serve()
