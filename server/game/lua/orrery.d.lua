---@meta orrery
-- Annotations for the Lua language server. This file is never run.

---@alias orrery.Entity integer
---@alias orrery.Holder orrery.Entity|orrery.Client A client stands for its player's entity.
---@alias orrery.ComponentLike orrery.Component|string
---@alias orrery.EventLike orrery.Event|string
---@alias orrery.Target orrery.Holder|orrery.ComponentLike|"*"
---@alias orrery.Value table<string, any> Fields by name: a table, or a reference into the world.
---@alias orrery.Components table<orrery.ComponentLike, orrery.Value|orrery.Entity|boolean>
---@alias orrery.Fields table<string, string|orrery.Field>|orrery.Field[]
---@alias orrery.Merge "last"|"sum"|"min"|"max"
---@alias orrery.Callback fun(world: orrery.World)
---@alias orrery.ClientCallback fun(world: orrery.World, client: orrery.Client)
---@alias orrery.Handler fun(world: orrery.World, client: orrery.Client, args: orrery.Value): any
---@alias orrery.EntityCallback fun(world: orrery.World, entity: orrery.Entity, ...: any)
---@alias orrery.Numbers orrery.Column|number

---@class orrery.Component
---@class orrery.Event

---A list of entities, which can be looped over as it is: `for entity in list do`.
---@class orrery.Entities
---@field [integer] orrery.Entity
---@operator len: integer
---@overload fun(): orrery.Entity?

---`{ "f32", min = 0 }`, or in a list of fields `{ "x", "f32", min = 0 }`.
---@class orrery.Field
---@field [integer] string
---@field default? any
---@field min? number
---@field max? number
---@field min_length? integer
---@field max_length? integer
---@field min_characters? integer
---@field max_characters? integer
---@field merge? orrery.Merge
---@field was? string Its former name.

---@class orrery.ComponentOptions
---@field defaults? orrery.Value
---@field replicate? "all"|"owner"|"none"
---@field step? number Clients get its floats rounded to a multiple of this.
---@field spatial? boolean Its x, y and perhaps z place the entity.
---@field extent? boolean Its x, y and perhaps z are half the sides of the entity's box.
---@field relation? boolean
---@field exclusive? boolean A holder has at most one target.
---@field cascade? boolean Holders die with their target.
---@field one_frame? boolean
---@field counted? boolean
---@field transient? boolean It is never saved.
---@field base? orrery.ComponentLike
---@field merge? orrery.Merge|table<string, orrery.Merge>|fun(folded: orrery.Value, next: orrery.Value)
---@field merge_stored? boolean
---@field history? integer How many ticks of it to keep.
---@field was? string

---@class orrery.Grid
---@field width integer
---@field height integer
---@field cell number
---@field torus boolean

---@alias orrery.GridLike orrery.Grid|string

---@class orrery.PathOptions
---@field cost? string The field with each cell's cost. A value that is not above 0 counts as 1.
---@field diagonals? boolean True by default.
---@field max_cost? number A goal that would cost more is out of reach.

---@class orrery.SteeringOptions: orrery.PathOptions
---@field grid orrery.GridLike
---@field position? orrery.ComponentLike
---@field velocity? orrery.ComponentLike
---@field priority? integer
---@field phase? "update"|"fixed"|"late"
---@field group? string

---@class orrery.FlowOptions: orrery.SteeringOptions
---@field goals? string A query: the cell under each entity that matches is a goal.
---@field goal_field? string Each cell where this field is not false or 0 is a goal.

---@class orrery.DestinationOptions: orrery.SteeringOptions
---@field name? string Of the component and its system; "Destination" by default.
---@field searches? integer The most paths that one run finds; 64 by default.

---@class orrery.GridOptions
---@field width integer
---@field height integer
---@field cell? number The side of a cell, in the units of positions.
---@field torus? boolean
---@field fields? orrery.Fields Each is a bool, a number, an enum or an entity.
---@field defaults? orrery.Value
---@field solid? string Cells where this field is not false or 0 are solid.
---@field occupants? orrery.ComponentLike Its integers x and y put an entity on a cell.
---@field always_visible? boolean Players get all of it, and not only the parts in their views.
---@field replicate? "all"|"none"
---@field was? string

---What is left out reaches to the grid's edges.
---@class orrery.CellBox
---@field x? integer
---@field y? integer
---@field width? integer
---@field height? integer

---@class orrery.Neighborhood
---@field radius? integer 1 by default.
---@field four? boolean A step goes to four neighbors, and not eight.
---@field center? boolean The middle cell counts too.
---@field query? string

---@class orrery.CellChoice
---@field radius? integer 1 by default.
---@field four? boolean A step goes to four neighbors, and not eight.
---@field center? boolean The middle cell counts too.
---@field with? string A query: the cell must hold an entity that matches.
---@field without? string A query: the cell must hold none that matches.
---@field where? string A field that must not be false or 0 there.

---@class orrery.SystemOptions
---@field order? "stored"|"random" A random order is drawn from the world's generator for each run.
---@field immediate? boolean A sync follows each entity, so the next one sees all that it did.
---@field parallel? boolean Spreads the calls over the threads, where that changes no result.
---@field phase? "update"|"fixed"|"late"
---@field every? integer
---@field priority? integer Higher runs first.
---@field group? string A group or a layer.
---@field disabled? boolean
---@field clears? orrery.ComponentLike
---@field react? fun(world: orrery.World, added: orrery.Entities, removed: orrery.Entities)
---@field pre_init? orrery.Callback
---@field init? orrery.Callback
---@field destroy? orrery.Callback
---@field post_destroy? orrery.Callback
---@field was? string

---@class orrery.Hook
---@field on_init? orrery.EntityCallback
---@field on_set? orrery.EntityCallback
---@field on_remove? orrery.EntityCallback
---@field group? string It is called only while this group or layer is on.

---@class orrery.Part
---@field name? string
---@field base? string
---@field components? orrery.Components
---@field children? orrery.Part[]

---@class orrery.Prefab
---@field base? string
---@field components? orrery.Components
---@field children? orrery.Part[]
---@field on_spawned? fun(world: orrery.World, instance: orrery.Entity)
---@field pool? integer

---@class orrery.Audience
---@field about? orrery.Holder Only clients who see this entity get the event.
---@field to? orrery.Client Only this client gets the event.

---@class orrery.Ray
---@field x? number
---@field y? number
---@field z? number
---@field dx? number
---@field dy? number
---@field dz? number
---@field length number
---@field radius? number
---@field query? string Hits only what matches it now.
---@field tick? number Casts it through the world as it was then.
---@field walls? orrery.GridLike Stops it at this grid's first solid cell.

---@class orrery.WallHit
---@field distance number
---@field x integer The cell.
---@field y integer
---@field normal_x integer Points out of the side that was hit.
---@field normal_y integer

---@class orrery.BodiesOptions
---@field position orrery.ComponentLike
---@field velocity orrery.ComponentLike
---@field walls? orrery.GridLike
---@field gravity? { x?: number, y?: number }
---@field replicate? "all"|"owner"|"none" Who is sent the component Body.
---@field phase? "update"|"fixed"|"late"
---@field priority? integer -100 unless given.
---@field group? string

---@class orrery.Listing
---@field open? boolean Whether players who ask for a match may be given this world.
---@field max_players? integer
---@field meta? any

---@class orrery.Game
---@field Owner orrery.Component
---@field Name orrery.Component
---@field ChildOf orrery.Component
---@field WORLD orrery.Entity The entity that holds the singletons.
local game = {}

---Declares a component. One without fields is a tag.
---@param name string
---@param fields? orrery.Fields
---@param options? orrery.ComponentOptions
---@return orrery.Component
function game.component(name, fields, options) end

---@param name string
---@param fields? orrery.Fields
---@param options? orrery.ComponentOptions
---@return orrery.Component
function game.relation(name, fields, options) end

---Declares an enum, whose values are its members' names. The first is the default.
---@param name string
---@param members (string|{ [1]: string, was?: string })[]
---@return string name
function game.enum(name, members) end

---Declares a struct, which later fields can have as their type.
---@param name string
---@param fields orrery.Fields
---@param options? { defaults?: orrery.Value }
---@return string name
function game.struct(name, fields, options) end

---Finds a component that is declared already, perhaps by a C module.
---@param name string
---@return orrery.Component
function game.find(name) end

---Returns the value of `--set name=…`, or else the default. It has the default's type.
---@generic T: number|string|boolean
---@param name string
---@param default T
---@param options? { min?: number, max?: number, choices?: string[] }
---@return T
function game.param(name, default, options) end

---Calls `run` for each match, or just once if there is no query.
---@param name string
---@param query string
---@param run? orrery.EntityCallback
---@param options? orrery.SystemOptions
---@overload fun(name: string, run: orrery.Callback, options?: orrery.SystemOptions)
---@overload fun(name: string, options: orrery.SystemOptions, run?: orrery.Callback)
---@overload fun(name: string, query: string, options: orrery.SystemOptions, run?: orrery.EntityCallback)
function game.system(name, query, run, options) end

---@param name string
---@param options orrery.GridOptions
---@return orrery.Grid
function game.grid(name, options) end

---Declares a flow field. With a `velocity`, entities that have its component are steered along it.
---@param name string
---@param options orrery.FlowOptions
---@return orrery.Component
function game.flow(name, options) end

---Declares a component, and a system that steers each entity that has it to its x and y.
---@param options orrery.DestinationOptions
---@return orrery.Component
function game.destinations(options) end

---Calls `run` once, with a column for each field.
---@param name string
---@param query string
---@param run fun(world: orrery.World, ...: orrery.Value)
---@param options? orrery.SystemOptions
function game.column_system(name, query, run, options) end

---@param condition orrery.Column|boolean
---@param if_so orrery.Numbers
---@param if_not orrery.Numbers
---@return orrery.Numbers
function game.where(condition, if_so, if_not) end

---@param name string
---@param options? { group?: string, priority?: integer, disabled?: boolean, was?: string }
function game.group(name, options) end

---Adds a layer: a group that runs while it is open, and owns what it spawns.
---@param name string
---@param options? { set_up?: orrery.Callback, tear_down?: orrery.Callback, priority?: integer, was?: string }
function game.layer(name, options) end

---@param steps_a_second number
function game.fixed_rate(steps_a_second) end

---@param name string
function game.remove_system(name) end

---@param query string
---@param calls orrery.Hook
function game.hook(query, calls) end

---Declares an event, which reaches its receivers and then clients.
---@param name string
---@param fields? orrery.Fields
---@param options? { defaults?: orrery.Value, was?: string }
---@return orrery.Event
function game.event(name, fields, options) end

---Declares an event that clients never get.
---@param name string
---@param fields? orrery.Fields
---@param options? { defaults?: orrery.Value, was?: string }
---@return orrery.Event
function game.signal(name, fields, options) end

---Declares the columns of the table that `orrery run --csv` writes, or with a name first, of one for `--table`.
---@param fields orrery.Fields
---@param options? { defaults?: orrery.Value }
---@return orrery.Event
---@overload fun(name: string, fields: orrery.Fields, options?: { defaults?: orrery.Value }): orrery.Event
function game.measurements(fields, options) end

---Says how the inspector first draws the game. Each item names a component, a relation, or a field such as
---`"Wolf.energy"`, `"Meadow.grass"` or `"Measurement.wolves"`, alone or with a colour: `{ "Wolf", "#e5484d" }`.
---@param drawing { [integer]: string|[string, string], hide?: string[] }
function game.drawing(drawing) end

---Declares the component Body, its signals, and the system that moves bodies.
---@param options orrery.BodiesOptions
---@return orrery.Component Body
---@return orrery.Event ContactBegan
---@return orrery.Event ContactEnded
function game.bodies(options) end

---A receiver that returns false stops the event.
---@param event orrery.EventLike
---@param receive fun(world: orrery.World, args: orrery.Value, about?: orrery.Entity, to?: orrery.Client): boolean?
---@param options? { group?: string }
function game.on(event, receive, options) end

---Takes back each post of this signal that could not be delivered.
---@param event orrery.EventLike
---@param take_back fun(world: orrery.World, args: orrery.Value, to: string, reason: string)
function game.on_bounce(event, take_back) end

---@param name string
---@param prefab orrery.Prefab
function game.prefab(name, prefab) end

---A handler is a transaction. What it returns is the result of the ack.
---@param name string
---@param fields orrery.Fields
---@param run orrery.Handler
---@param options? { defaults?: orrery.Value }
---@overload fun(name: string, run: orrery.Handler)
function game.command(name, fields, run, options) end

---Declares a command that only an admin can send. What `run` returns is its result.
---@param name string
---@param fields orrery.Fields
---@param run fun(world: orrery.World, args: table): any
---@param options? { defaults?: orrery.Value }
---@overload fun(name: string, run: fun(world: orrery.World, args: table): any)
function game.admin_command(name, fields, run, options) end

---Declares the input stream. An entity with this component gets its owner's input in each tick.
---@param fields orrery.Fields
---@param options? { defaults?: orrery.Value }
---@return orrery.Component
function game.input(fields, options) end

---Lets clients ask for a match, and choose these parameters.
---@param ... string
function game.matches(...) end

---These components of a player follow its identity from world to world.
---@param components (orrery.Component|string)[]
function game.account(components) end

---Ends a command, a join or the arrival of a post, and undoes it.
---The sender is told the reason, but never the text of an error.
---@param reason? string
function game.reject(reason) end

---Calls `run` once in a world's life.
---@param run orrery.Callback
function game.on_start(run) end

---Calls `run` after a load or a reload.
---@param run orrery.Callback
function game.on_restore(run) end

---Calls `run` once, as a transaction, in each stored world whose version is lower.
---@param version integer 2 or more
---@param run fun(world: orrery.World, old: orrery.Old)
function game.migration(version, run) end

---The world as the former code stored it, with what earlier migrations have changed.
---@class orrery.Old
---@field version integer at which the world was stored
local old = {}

---Lists all that have the component: disabled entities and players too, but not prefabs.
---@param name string|orrery.Component
---@return orrery.Entities
function old:entities(name) end

---@param entity orrery.Entity
---@param name string|orrery.Component
---@param target? orrery.Entity|orrery.Component of a pair, if `name` is a relation
---@return table?
function old:get(entity, name, target) end

---@param entity orrery.Entity
---@param name string|orrery.Component
---@return boolean
function old:has(entity, name) end

---@param entity orrery.Entity
---@param name string|orrery.Component
---@return orrery.Entities
function old:targets(entity, name) end

---@param fields orrery.Fields
---@param run orrery.Handler
---@param options? { defaults?: orrery.Value }
---@overload fun(run: orrery.ClientCallback)
function game.on_join(fields, run, options) end

---@param run orrery.ClientCallback
function game.on_leave(run) end

---Calls `run` when a player loses its connection. Its seat is kept for now.
---@param run orrery.ClientCallback
function game.on_drop(run) end

---Calls `run` when a player resumes after a drop.
---@param run orrery.ClientCallback
function game.on_return(run) end

---Reads a text file of the game's folder, with no BOM and with \n for each line end.
---@param path string
---@return string
function game.read(path) end

---@param path string
---@return string
function game.read_bytes(path) end

---Reads a JSON file of the game's folder. It may have comments and trailing commas.
---@param path string
---@param options? { null?: any } what stands for `null`, in place of nil
---@return any
function game.read_json(path, options) end

---@class orrery.CsvOptions
---@field types? table<string, "string"|"number"|"bool"|"inferred"> by column
---@field separator? ","|";"|":"|"|"|"\t"
---@field decimal? "."|","
---@field header? integer the line of the columns' names
---@field encoding? string of a file that is not Unicode, such as "windows-1252"

---Reads a CSV file of the game's folder as a list of rows, keyed by the header.
---@param path string
---@param options? orrery.CsvOptions
---@return table<string, any>[]
function game.read_csv(path, options) end

---@class orrery.MapPart
---@field class string
---@field properties table<string, any>

---@class orrery.MapObject: orrery.MapPart
---@field id integer
---@field name string
---@field type string the same as `class`
---@field shape "rectangle"|"ellipse"|"capsule"|"point"|"polygon"|"polyline"|"text"|"tile"
---@field x number in pixels
---@field y number
---@field width number
---@field height number
---@field rotation number in degrees, clockwise
---@field visible boolean
---@field points? { x: number, y: number }[] relative to the object
---@field text? string
---@field gid? integer
---@field flips? integer a sum of 1 (horizontal), 2 (vertical) and 4 (diagonal)

---@class orrery.MapLayer: orrery.MapPart
---@field id integer
---@field name string
---@field kind "tiles"|"objects"|"image"|"group"
---@field tiles? integer[] global ids, row by row; 0 is empty
---@field flips? table<integer, integer> by the index of each flipped tile
---@field objects? orrery.MapObject[]
---@field image? string
---@field group? orrery.MapLayer
---@field visible boolean
---@field opacity number
---@field offset_x number
---@field offset_y number

---@class orrery.MapTileset: orrery.MapPart
---@field name string
---@field first_gid integer
---@field tile_count integer
---@field columns integer
---@field tile_width integer
---@field tile_height integer
---@field margin integer
---@field spacing integer
---@field image? string

---@class orrery.MapTile: orrery.MapPart
---@field image? string
---@field objects orrery.MapObject[] its collision shapes
---@field frames { gid: integer, duration_ms: integer }[]

---@class orrery.Map: orrery.MapPart
---@field width integer in cells
---@field height integer
---@field tile_width integer in pixels
---@field tile_height integer
---@field infinite boolean
---@field x integer where an infinite map's first cell is in the editor
---@field y integer
---@field layers orrery.MapLayer[] from the bottom up, with those in groups
---@field layer table<string, orrery.MapLayer> by name
---@field tilesets orrery.MapTileset[]
---@field tile table<integer, orrery.MapTile> by global id

---@class orrery.MapOptions
---@field tiles? boolean false leaves out each layer's `tiles` and `flips`

---Reads an orthogonal map of Tiled's, .tmx or .tmj, from the game's folder.
---@param path string
---@param options? orrery.MapOptions
---@return orrery.Map
function game.read_map(path, options) end

---Declares a C module of the game's folder.
---@param path string
function game.load_module(path) end

---Limits the processor time of one call or one chain of hooks, and the memory of the Lua state.
---@param budget { seconds?: number, megabytes?: integer }
function game.budget(budget) end

---Returns a plain table with what a reference or a list holds.
---@param value orrery.Value|orrery.Entities|nil
---@return table
function game.copy(value) end

---@class orrery.World
---@field dt number Seconds since the system last ran, or outside a system the length of a tick.
---@field tick integer
---@field time number
---@field rate number
---@field seed integer
---@field name string The world's own. `world:name(entity)` gives an entity's.
---@field now integer Unix time in seconds. It never goes back, and is the same in a replay.
---@field sender? string In a receiver, the world that posted or published the signal.
local world = {}

---The entity is empty until the sync.
---@param components? orrery.Components
---@overload fun(self: orrery.World, prefab: string, overrides?: orrery.Components): orrery.Entity
---@return orrery.Entity
function world:spawn(components) end

---@param count integer
---@param components orrery.Components
---@return orrery.Entities
function world:spawn_many(count, components) end

---@param part orrery.Part
---@return orrery.Entity
function world:instantiate(part) end

---Returns the root of a prefab's template.
---@param name string
---@return orrery.Entity?
function world:prefab(name) end

---@param entity orrery.Entity?
---@param prefab string
---@return boolean
function world:is_instance(entity, prefab) end

---@param entity orrery.Entity
function world:destroy(entity) end

---@param entity orrery.Entity?
---@return boolean
function world:alive(entity) end

---Whether the entity will die at the sync.
---@param entity orrery.Entity?
---@return boolean
function world:doomed(entity) end

---@param entity orrery.Entity
function world:disable(entity) end

---@param entity orrery.Entity
function world:enable(entity) end

---@param entity orrery.Entity?
---@return boolean
function world:enabled(entity) end

---@param entity orrery.Entity
---@return orrery.Entity
function world:copy(entity) end

---@param source orrery.Entity
---@param destination orrery.Entity
function world:move(source, destination) end

---Changes only the given fields, at the sync.
---@param entity orrery.Holder
---@param component orrery.ComponentLike
---@param fields? orrery.Value
function world:set(entity, component, fields) end

---Sets the given fields, and puts the others back to their defaults.
---@param entity orrery.Holder
---@param component orrery.ComponentLike
---@param fields? orrery.Value
function world:replace(entity, component, fields) end

---Sets the component only if the entity lacks it.
---@param entity orrery.Holder
---@param component orrery.ComponentLike
---@param fields? orrery.Value
function world:ensure(entity, component, fields) end

---@param entity orrery.Holder
---@param component orrery.ComponentLike
function world:remove(entity, component) end

---Removes a counted tag whatever its count.
---@param entity orrery.Holder
---@param component orrery.ComponentLike
function world:erase(entity, component) end

---@param entity orrery.Holder?
---@param component orrery.ComponentLike
---@param target? orrery.Target
---@return boolean
function world:has(entity, component, target) end

---Returns a read-only reference, which is valid until the current callback returns.
---@param entity orrery.Holder?
---@param component orrery.ComponentLike
---@param target? orrery.Target
---@return orrery.Value # Or nil, if it is absent.
function world:get(entity, component, target) end

---Returns a writable reference to the value as it will be after what is already queued. It is valid
---until the current callback returns, and what is written through it takes effect at the sync.
---@param entity orrery.Holder?
---@param component orrery.ComponentLike
---@return orrery.Value # Or nil, if it will be absent.
function world:edit(entity, component) end

---@param component orrery.ComponentLike
---@return orrery.Value # Or nil, if it is absent.
function world:singleton(component) end

---@param component orrery.ComponentLike
---@param fields? orrery.Value
function world:set_singleton(component, fields) end

---@param entity orrery.Holder?
---@return orrery.Component[]
function world:components(entity) end

---@param component orrery.ComponentLike
---@return orrery.Entity
function world:component_entity(component) end

---@param holder orrery.Holder
---@param relation orrery.ComponentLike
---@param target orrery.Target
---@param fields? orrery.Value
function world:relate(holder, relation, target, fields) end

---@param holder orrery.Holder
---@param relation orrery.ComponentLike
---@param target orrery.Target
function world:unrelate(holder, relation, target) end

---@param holder orrery.Holder?
---@param relation orrery.ComponentLike
---@return orrery.Entity?
function world:target(holder, relation) end

---@param holder orrery.Holder?
---@param relation orrery.ComponentLike
---@param query? string Only its matches are listed.
---@return orrery.Entities
function world:targets(holder, relation, query) end

---@param relation orrery.ComponentLike
---@param target orrery.Target?
---@param query? string Only its matches are listed.
---@return orrery.Entities
function world:holders(relation, target, query) end

---@param entity orrery.Entity?
---@param relation? orrery.ComponentLike
---@return orrery.Entities
function world:ancestors(entity, relation) end

---@param entity orrery.Entity?
---@param relation? orrery.ComponentLike
---@return orrery.Entities
function world:descendants(entity, relation) end

---@param entity orrery.Entity?
---@return orrery.Entity?
function world:parent(entity) end

---@param entity orrery.Entity?
---@return orrery.Entities
function world:children(entity) end

---@param entity orrery.Entity
---@param name string
function world:set_name(entity, name) end

---@param entity orrery.Entity?
---@return string?
function world:name(entity) end

---@param path string
---@param from? orrery.Entity
---@return orrery.Entity?
function world:lookup(path, from) end

---@param parent orrery.Entity
---@param name string
---@return orrery.Entity?
function world:child(parent, name) end

---@param query string
---@return orrery.Entities
function world:select(query) end

---@param query string
---@return integer
function world:count(query) end

---@param entity orrery.Entity?
---@param query string
---@return boolean
function world:is_match(entity, query) end

---@param query string
---@param run fun(entity: orrery.Entity, ...: any)
function world:each(query, run) end

---@param x number
---@param y number
---@param radius number
---@param query? string Finds only what matches it.
---@overload fun(self: orrery.World, x: number, y: number, z: number, radius: number, query?: string): orrery.Entities
---@return orrery.Entities
function world:near(x, y, radius, query) end

---Takes the lowest corner and then the highest, of two or three numbers each. A query may follow.
---@param ... number|string
---@return orrery.Entities
function world:in_box(...) end

---@param ray orrery.Ray
---@return { entity: orrery.Entity, distance: number }[]
---@return orrery.WallHit? wall If the ray has `walls`, and meets one.
function world:cast_ray(ray) end

---Returns a copy of the cell or of one field, or nil outside a bounded grid.
---@param grid orrery.GridLike
---@param x integer
---@param y integer
---@param field? string
---@return any
function world:cell(grid, x, y, field) end

---@param grid orrery.GridLike
---@param x integer
---@param y integer
---@param fields orrery.Value|string Values by field, or the name of one field.
---@param value? any That field's.
function world:set_cell(grid, x, y, fields, value) end

---@param grid orrery.GridLike
---@param x integer
---@param y integer
---@return boolean
function world:is_solid(grid, x, y) end

---Returns a shortest path with both its ends, and its cost; or nil if there is none.
---@param grid orrery.GridLike
---@param x integer
---@param y integer
---@param to_x integer
---@param to_y integer
---@param options? orrery.PathOptions
---@return { x: integer, y: integer }[]? path
---@return number? cost
function world:path(grid, x, y, to_x, to_y, options) end

---Returns the first move from a cell to the nearest goal, and the whole cost; or nil.
---@param flow orrery.ComponentLike
---@param x integer
---@param y integer
---@return integer? dx
---@return integer? dy
---@return number? cost
function world:flow(flow, x, y) end

---Lists a field's values, row by row.
---@param grid orrery.GridLike
---@param field string
---@param box? orrery.CellBox
---@return any[]
function world:cells(grid, field, box) end

---@param grid orrery.GridLike
---@param field string
---@param values any[] Row by row.
---@param box? orrery.CellBox
function world:set_cells(grid, field, values, box) end

---@class orrery.LayerFill
---@field property? string of each cell's tile, in place of its global id
---@field overlay? boolean leaves a cell as it is where the layer has no value
---@field x? integer the cell where the map's first goes
---@field y? integer

---Fills a field from a tile layer of `game.read_map`.
---@param grid orrery.GridLike
---@param field string
---@param layer orrery.MapLayer
---@param options? orrery.LayerFill
function world:fill_from_layer(grid, field, layer, options) end

---@param grid orrery.GridLike
---@param fields orrery.Value
---@param box? orrery.CellBox
---@overload fun(self: orrery.World, grid: orrery.GridLike, field: string, value: any, box?: orrery.CellBox)
function world:fill_cells(grid, fields, box) end

---@param grid orrery.GridLike
---@param field string
---@param value any
---@param box? orrery.CellBox
---@return integer
function world:count_cells(grid, field, value, box) end

---@param grid orrery.GridLike
---@param field string
---@param box? orrery.CellBox
---@return number
function world:sum_cells(grid, field, box) end

---@param grid orrery.GridLike
---@param field string
---@param rate number The part of its value that each cell shares out.
---@param options? { decay?: number, four?: boolean, through_solid?: boolean }
function world:diffuse(grid, field, rate, options) end

---Calls `run` once, with a column for each field, and for the cells' x and y.
---@param grid orrery.GridLike
---@param run fun(cells: orrery.Value, at: orrery.Value)
---@param box? orrery.CellBox
function world:update_cells(grid, run, box) end

---@param grid orrery.GridLike
---@param entity orrery.Entity
---@param x integer
---@param y integer
function world:place(grid, entity, x, y) end

---@param grid orrery.GridLike
---@param entity? orrery.Entity
---@return integer? x
---@return integer? y
function world:cell_of(grid, entity) end

---@param grid orrery.GridLike
---@param x integer
---@param y integer
---@param query? string
---@return orrery.Entities
function world:occupants(grid, x, y, query) end

---@param grid orrery.GridLike
---@param x integer
---@param y integer
---@param options? orrery.Neighborhood
---@return orrery.Entities
---@overload fun(self, grid: orrery.GridLike, x: integer, y: integer, radius: integer, query?: string): orrery.Entities
function world:neighbors(grid, x, y, options) end

---@param grid orrery.GridLike
---@param x integer
---@param y integer
---@param options? orrery.Neighborhood
---@return integer
---@overload fun(self, grid: orrery.GridLike, x: integer, y: integer, radius: integer, query?: string): integer
function world:count_neighbors(grid, x, y, options) end

---Draws a cell that is not solid and has no entity on it.
---@param grid orrery.GridLike
---@return integer? x
---@return integer? y
function world:random_empty_cell(grid) end

---Draws one of the cells around x and y that is not solid and meets the options.
---@param grid orrery.GridLike
---@param x integer
---@param y integer
---@param options? orrery.CellChoice
---@return integer? x
---@return integer? y
function world:random_neighbor_cell(grid, x, y, options) end

---Whether the straight line between two points meets no solid cell.
---@param grid orrery.GridLike
---@param x number
---@param y number
---@param to_x number
---@param to_y number
---@return boolean
function world:line_of_sight(grid, x, y, to_x, to_y) end

---Returns a copy of what a component with a `history` held at that tick.
---@param entity? orrery.Entity
---@param component orrery.ComponentLike
---@param tick number
---@return orrery.Value?
function world:get_at(entity, component, tick) end

---Shows the world at `GET /worlds`.
---@param listing orrery.Listing
function world:list(listing) end

---@class orrery.Request
---@field path? string|(string|integer)[] What follows the service's URL. Put a player's text in a list.
---@field query? table<string, string|number|boolean>
---@field headers? table<string, string|number|boolean>
---@field body? any It is sent as JSON.
---@field timeout? number How many seconds to keep trying.

---@class orrery.CallOptions
---@field about? orrery.Entity The receiver gets it.
---@field args? orrery.Value The signal's fields other than `status`, `body` and `error`.

---Posts JSON to a `--service`. Its answer comes exactly once, as the signal.
---@param service string
---@param request? orrery.Request
---@param signal? orrery.EventLike
---@param options? orrery.CallOptions
function world:call(service, request, signal, options) end

---Makes this tick the last.
---@param result? any
function world:finish(result) end

---@param event orrery.EventLike
---@param args? orrery.Value
---@param audience? orrery.Audience
function world:emit(event, args, audience) end

---Emits the signal in another world, exactly once and in order.
---@param to string
---@param event orrery.EventLike
---@param args? orrery.Value
---@param options? { create?: table<string, string|number|boolean> } To make the world if need be.
function world:post(to, event, args, options) end

---Emits the signal at most once in each world that is loaded.
---@param event orrery.EventLike
---@param args? orrery.Value
function world:publish(event, args) end

---@param event orrery.EventLike
---@param args? orrery.Value
---@param audience? orrery.Audience
function world:queue(event, args, audience) end

---Records a row of measurements at this tick, or with a name first, a row of that table.
---@param row orrery.Value
---@overload fun(self: orrery.World, name: string, row: orrery.Value)
function world:measure(row) end

---@param ticks integer
---@param event orrery.EventLike
---@param args? orrery.Value
---@param audience? orrery.Audience
---@return orrery.Entity timer
function world:after(ticks, event, args, audience) end

---@param timer orrery.Entity?
function world:cancel(timer) end

---@param timer orrery.Entity?
---@return integer
function world:ticks_left(timer) end

---@param name string
---@param enabled? boolean
function world:enable_system(name, enabled) end

---@param name string
---@return boolean
function world:system_enabled(name) end

---@param name string
function world:open_layer(name) end

---@param name string
function world:close_layer(name) end

---@param name string
---@return boolean
function world:layer_is_open(name) end

---@param entity orrery.Entity
---@param name string?
function world:set_layer(entity, name) end

---@param entity orrery.Entity?
---@return string?
function world:layer_of(entity) end

---@param id integer
---@return orrery.Client?
function world:client(id) end

---Returns the players who are present, in order of id.
---@return orrery.Client[]
function world:clients() end

---Returns the players who are remembered, present or not, in order of id.
---@param after? integer Only those with a higher id.
---@param count? integer At most so many.
---@return orrery.Client[]
function world:remembered_clients(after, count) end

---Finds a player, present or remembered, by its token's `sub`.
---@param sub string?
---@return orrery.Client?
function world:client_by_sub(sub) end

---Erases a player who is away. One who is present is erased when it leaves.
---@param client orrery.Client
function world:forget(client) end

---The player who holds this account in this world.
---@param name string
---@return orrery.Client?
function world:client_by_account(name) end

---Kicks the account's player from whichever world it is in, and refuses its joins.
---@param who orrery.Client|string A client, or an account's name.
---@param options? { reason?: string, seconds?: integer }
function world:ban(who, options) end

---@param who orrery.Client|string
function world:unban(who) end

---Kicks the account's player, whose next login starts a new account.
---@param who orrery.Client|string
function world:erase_account(who) end

---@param entity orrery.Entity?
---@return orrery.Client?
function world:owner(entity) end

---@param viewer orrery.Holder
---@param around orrery.Entity
---@param radius number
---@param margin? number
---@param walls? orrery.GridLike Limits it to a line of sight through this grid.
---@return orrery.Entity view
function world:view(viewer, around, radius, margin, walls) end

---@param viewer orrery.Holder
---@param ... number
---@return orrery.Entity view
function world:view_box(viewer, ...) end

---@param view orrery.Entity
function world:remove_view(view) end

---@param viewer orrery.Holder
---@param entity orrery.Entity
---@param shown? boolean
function world:show(viewer, entity, shown) end

---@param entity orrery.Entity
---@param visible? boolean
function world:always_visible(entity, visible) end

---Works like math.random.
---@param low? integer
---@param high? integer
---@return number
function world:random(low, high) end

---@param low number
---@param high number
---@return number
function world:random_between(low, high) end

---@return number
function world:random_normal() end

---Returns a number in [0, 1) that depends only on the seed, tick, system, entity and `number`.
---@param number? integer
---@return orrery.Numbers
function world:draw(number) end

function world:sync() end

function world:clear() end

---@return string
function world:hash() end

---Like pcall, and an error undoes what the function did.
---@param run fun(): ...
---@return boolean
---@return any ...
function world:transaction(run) end

---Any other field is the game's own, and is kept in the world: a number, a string or a boolean.
---@class orrery.Client
---@field id integer
---@field entity orrery.Entity
---@field present boolean
---@field sub? string Who its token says that it is.
---@field claims? table<string, any> A copy of all that its token says.
---@field account? string The name of the account that it holds.
---@field transferred_from? string In `on_join`: the world whose transfer gave the arguments.
---@field seen_tick number What it was drawing when it sent this command, or its input.
---@field [string] any
local client = {}

---@param entity orrery.Entity
function client:own(entity) end

---@param around orrery.Entity
---@param radius number
---@param margin? number
---@param walls? orrery.GridLike Limits it to a line of sight through this grid.
---@return orrery.Entity view
function client:view(around, radius, margin, walls) end

---@param ... number
---@return orrery.Entity view
function client:view_box(...) end

---@param entity orrery.Entity
---@param shown? boolean
function client:show(entity, shown) end

---@param entity orrery.Entity
---@param hidden? boolean
function client:hide(entity, hidden) end

---Whether the view rules let the player see the entity, as of the last sync. Margins do not count.
---@param entity orrery.Entity?
---@return boolean
function client:sees(entity) end

---@param group orrery.Entity
---@param member? boolean
function client:join_group(group, member) end

---@param event orrery.EventLike
---@param args? orrery.Value
function client:send(event, args) end

---@param reason? string
function client:kick(reason) end

---@param destination { url?: string, world?: string }
function client:redirect(destination) end

---A redirect that makes its world if need be. `on_join` gets `args` there, in place of the client's.
---@param transfer { world: string, create?: table<string, any>, args?: orrery.Value }
function client:transfer(transfer) end

---Keeps the player's id and data for when it joins again.
function client:remember() end

---One number for each entity.
---@class orrery.Column
---@operator add(orrery.Numbers): orrery.Column
---@operator sub(orrery.Numbers): orrery.Column
---@operator mul(orrery.Numbers): orrery.Column
---@operator div(orrery.Numbers): orrery.Column
---@operator idiv(orrery.Numbers): orrery.Column
---@operator mod(orrery.Numbers): orrery.Column
---@operator pow(orrery.Numbers): orrery.Column
---@operator band(orrery.Numbers): orrery.Column
---@operator bor(orrery.Numbers): orrery.Column
---@operator unm: orrery.Column
---@operator bnot: orrery.Column
local column = {}

---@param other orrery.Numbers
---@return orrery.Column
function column:lt(other) end

---@param other orrery.Numbers
---@return orrery.Column
function column:le(other) end

---@param other orrery.Numbers
---@return orrery.Column
function column:gt(other) end

---@param other orrery.Numbers
---@return orrery.Column
function column:ge(other) end

---@param other orrery.Numbers
---@return orrery.Column
function column:eq(other) end

---@param other orrery.Numbers
---@return orrery.Column
function column:ne(other) end

---@generic T: orrery.Numbers
---@param number T
---@param low orrery.Numbers
---@param high orrery.Numbers
---@return T
function math.clamp(number, low, high) end

---@alias orrery.TestOptions { params?: table, seed?: integer, rate?: number, name?: string, now?: integer }
---@alias orrery.TestBody fun(world: orrery.World, server: orrery.Server)

---`local test = require "orrery.test" --[[@as orrery.Test]]`
---@class orrery.Test
---@overload fun(name: string, run: orrery.TestBody)
---@overload fun(name: string, options: orrery.TestOptions, run: orrery.TestBody)
local test = {}

---@param actual any
---@param expected any
function test.equal(actual, expected) end

---@param actual number
---@param expected number
---@param tolerance? number
function test.near(actual, expected, tolerance) end

---@param part_of_the_message string
---@param run function
---@param ... any
function test.fails(part_of_the_message, run, ...) end

---@class orrery.Server
local server = {}

---@param args? orrery.Value
---@param guest? string|table<string, any> A secret, or the claims of a token.
---@return orrery.Client
function server:join(args, guest) end

---@param client orrery.Client
---@param command string
---@param args? orrery.Value
---@param seen_tick? number
---@return any result
function server:send(client, command, args, seen_tick) end

---Sends an admin command, and raises an error if it is refused.
---@param command string
---@param args? orrery.Value
---@return any result
function server:admin(command, args) end

---Gives the player's input, which holds until the next one.
---@param client orrery.Client
---@param input? orrery.Value
---@param seen_tick? number
function server:input(client, input, seen_tick) end

---@param count? integer
function server:tick(count) end

---@param client orrery.Client
function server:leave(client) end

---@param client orrery.Client
function server:drop(client) end

---@param client orrery.Client
function server:resume(client) end

---Returns the events that were sent since the last call.
---@param only? orrery.EventLike
---@return { name: string, args: orrery.Value, about?: orrery.Entity, to?: orrery.Client }[]
function server:events(only) end

---Returns the game's errors since the last call. An error that is not taken fails the test.
---@return string[]
function server:errors() end

---@param client orrery.Client
---@return string?
function server:kick_reason(client) end

---Where the client was last redirected.
---@param client orrery.Client
---@return { url?: string, world: string }?
function server:destination(client) end

---@return orrery.Listing?
function server:listing() end

---@return boolean finished
---@return any result
function server:finished() end

---Returns another world and its server, or nothing if there is none. Values go to and from it as copies.
---@param name string
---@return orrery.World?
---@return orrery.Server?
function server:world(name) end

---Starts another world.
---@param name string
---@param params? table<string, string|number|boolean>
---@return orrery.World
---@return orrery.Server
function server:create(name, params) end

---Moves the clock of all the worlds forward.
---@param now integer Unix time in seconds.
function server:set_time(now) end

---@class orrery.FakeCall
---@field world string
---@field key string It is the same each time that one call is put.
---@field path string
---@field headers table<string, string>
---@field body any

---Answers the calls to a service. If the function returns nothing, it is asked again after the next tick.
---@param name string
---@param answer fun(call: orrery.FakeCall): integer?, any
function server:service(name, answer) end

return game
