-- The ground and the blocks on it: the island comes from Tiled, and a dungeon is carved at random.
local game = require "orrery"
local items = require "items"
local parts = require "parts"
local land = {}

local REACH = 3
local island = game.read_map("maps/island.tmx", { tiles = parts.kind == "island" })
local size = parts.kind == "island" and island.width or 64

-- The tileset says how hard each block is, and what it yields.
local blocks = {}
for _, tile in pairs(island.tile) do
  if tile.properties.block then blocks[tile.properties.block] = tile.properties end
end

game.enum("Ground", { "cave", "grass", "meadow", "sand", "path", "water" })
game.enum("Block", { "none", "tree", "bush", "rock", "ore", "crystal", "wall", "torch" })
local Map = game.grid("Map", {
  width = size, height = size, solid = "solid",
  fields = { ground = "Ground", block = "Block", solid = "bool", cracks = "u8" },
})
land.Map = Map
land.Body = game.bodies { position = parts.Position, velocity = parts.Velocity, walls = Map, replicate = "none" }

local function spot_of(object) return { x = object.x / island.tile_width, y = object.y / island.tile_height } end
land.camp = spot_of(island.layer.Landmarks.objects[1])

local function put(world, x, y, block)
  world:set_cell(Map, x, y, { block = block, solid = block ~= "none" and blocks[block].solid, cracks = 0 })
end

local function mark(world, place, spot)
  world:always_visible(world:spawn { Landmark = { place = place }, Position = spot })
end

function land.raise_island(world)
  world:fill_from_layer(Map, "ground", island.layer.Ground, { property = "ground" })
  world:fill_from_layer(Map, "block", island.layer.Blocks, { property = "block" })
  world:fill_from_layer(Map, "solid", island.layer.Ground, { property = "solid" })
  world:fill_from_layer(Map, "solid", island.layer.Blocks, { property = "solid", overlay = true })
  for _, object in ipairs(island.layer.Landmarks.objects) do mark(world, object.class, spot_of(object)) end
end

-- A random walk from the middle. The treasure and the way down are where it got farthest.
function land.carve_dungeon(world)
  for thing in world:select("Position") do world:destroy(thing) end
  world:fill_cells(Map, { block = "rock", solid = true, cracks = 0 })
  for _ = 1, 150 do put(world, world:random(0, size - 1), world:random(0, size - 1), "crystal") end
  local middle = size // 2
  local x, y, far = middle, middle, { distance = 0 }
  for _ = 1, 1500 do
    world:fill_cells(Map, { block = "none", solid = false }, { x = x - 1, y = y - 1, width = 3, height = 3 })
    local distance = math.abs(x - middle) + math.abs(y - middle)
    if distance > far.distance then far = { x = x, y = y, distance = distance } end
    x = math.clamp(x + world:random(-1, 1), 2, size - 3)
    y = math.clamp(y + world:random(-1, 1), 2, size - 3)
  end
  mark(world, "stairs_up", { x = middle + 0.5, y = middle + 0.5 })
  mark(world, "chest", { x = far.x - 0.5, y = far.y + 0.5 })
  if parts.depth < 9 then mark(world, "stairs_down", { x = far.x + 1.5, y = far.y + 0.5 }) end
end

-- A spot that is not solid, nor within `clearance` of a hero or a landmark. Nil if 100 tries find none.
function land.open_spot(world, clearance)
  for _ = 1, 100 do
    local x, y = world:random(0, size - 1), world:random(0, size - 1)
    if not world:is_solid(Map, x, y) and #world:near(x, y, clearance, "Hero | Landmark") == 0 then
      return { x = x + 0.5, y = y + 0.5 }
    end
  end
end

local function cell_in_reach(world, client, args)
  local at = world:get(client.avatar, parts.Position)
  if (args.x + 0.5 - at.x) ^ 2 + (args.y + 0.5 - at.y) ^ 2 > REACH ^ 2 then game.reject("that is too far away") end
  return world:cell(Map, args.x, args.y) or game.reject("that is off the map")
end

-- Gives the goods that the blow has freed.
function land.dig(world, client, args)
  local cell = cell_in_reach(world, client, args)
  local block = blocks[cell.block] or game.reject("there is nothing to dig")
  local cracks = cell.cracks + items.best(world, client, "digs")
  if cracks < block.hardness then return world:set_cell(Map, args.x, args.y, "cracks", cracks) end
  put(world, args.x, args.y, "none")
  return items.give(world, client, { [block.yields] = block.count })
end

game.command("build", { x = "u16", y = "u16", item = "Item" }, function(world, client, args)
  local cell = cell_in_reach(world, client, args)
  if not blocks[args.item] then game.reject("you cannot build with that") end
  if cell.solid or cell.block ~= "none" or #world:near(args.x + 0.5, args.y + 0.5, 0.7) > 0
    or #world:near(args.x + 0.5, args.y + 0.5, 2, "Landmark") > 0 then
    game.reject("something is in the way")
  end
  items.take(world, client, { [args.item] = 1 })
  put(world, args.x, args.y, args.item)
end)

-- What was dug grows back while nobody is near, about once in half an hour.
game.system("regrow", { disabled = parts.kind ~= "island" }, function(world)
  local x, y = world:random(0, size - 1), world:random(0, size - 1)
  local tile = island.tile[island.layer.Blocks.tiles[y * size + x + 1]]
  if tile and world:cell(Map, x, y, "block") == "none" and #world:near(x, y, 12, "Hero") == 0 then
    put(world, x, y, tile.properties.block)
  end
end)

return land
