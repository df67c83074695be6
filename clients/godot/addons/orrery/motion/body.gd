class_name OrreryBody
extends RefCounted
## Moves one body among a grid's solid cells, with the same bits as the server, for prediction.
##
## It does what the server's system "bodies" does, as long as the body meets no other.

# It follows server/game/bodies/slide.c operation by operation, and tests/vectors/slides.json holds
# the two together. Vector2 has only 32 bits, so points are objects of two floats.

const Form := preload("../state/form.gd")
const Geometry := preload("geometry.gd")
const Pair := Geometry.Pair
const Shape := Geometry.Shape
const Gap := Geometry.Gap

const MAX_HITS := 4
const MAX_PUSHES := 4
const ESCAPE_CELLS := 16
const LEAST_SLOPS := 4
const SLOP_SHARE := 1.0 / (1 << 22)
const PARALLEL := 1e-9
const GROUND_COSINE := 0.7
const MAX_NUMBER := 1e30


class Landing:
	var rest: Pair
	## Of the walls that were hit.
	var normals: Array[Pair] = []


class Sweep:
	var direction: Pair
	var distance: float
	## Both are null if nothing is hit.
	var normal: Pair
	var rest: Pair


## The world's gravity, as the game gave it to its bodies.
var gravity := {"x": 0.0, "y": 0.0}
## Whether the fields of each component are f64, and not f32.
var has_wide_position := false
var has_wide_velocity := false
## What the last [method slide] met: a wall, and one that is under the body.
var is_blocked := false
var is_grounded := false

var _walls: Object
var _body: Dictionary
var _cell: float
var _slop: float
var _shape: Shape
var _velocity: Pair


## [param walls] is an [OrreryGrid], or anything with its width, height, cell and is_solid.
## [param body] is the entity's Body, or as much of it as differs from the defaults.
func _init(walls: Object, body: Dictionary) -> void:
	_walls = walls
	_body = body


## Runs a tick of [param dt] seconds, and writes x and y in both Dictionaries.
func slide(position: Dictionary, velocity: Dictionary, dt: float) -> void:
	var half := _stored(Pair.new(_body.get("width", 0), _body.get("height", 0)), false).times(0.5)
	var start := _stored(Pair.new(position.x, position.y), has_wide_position)
	_shape = Shape.new(start, half, Form.narrowed(_body.get("radius", 0)))
	_velocity = _stored(Pair.new(velocity.x, velocity.y), has_wide_velocity)
	var numbers := [start.x, start.y, _velocity.x, _velocity.y, dt].map(absf)
	if not (numbers + [half.x, half.y, _shape.radius]).all(_is_in_range):
		push_error("a body's numbers must be from -1e30 to 1e30, and its sizes at least 0")
		return
	_tick(Form.narrowed(dt))
	_stored(_shape.center, has_wide_position).write_to(position)
	_stored(_velocity, has_wide_velocity).write_to(velocity)


func _tick(dt: float) -> void:
	_cell = _walls.cell
	_slop = maxi(_walls.width, _walls.height) * _cell * SLOP_SHARE
	var least_half := LEAST_SLOPS * _slop - _shape.radius
	_shape.half = Pair.new(maxf(_shape.half.x, least_half), maxf(_shape.half.y, least_half))
	var is_ghost: bool = _body.get("ghost", false)
	is_grounded = false
	is_blocked = not is_ghost and not _leave_cells()
	if is_blocked:
		return
	var down := Pair.new(gravity.get("x", 0), gravity.get("y", 0))
	_velocity = _velocity.plus(down.times(Form.narrowed(_body.get("gravity", 1))).times(dt))
	if is_ghost:
		_shape.center = _shape.center.plus(_velocity.times(dt))
	else:
		var strength := down.length() if down.length() > 0 else 1.0
		_move(_velocity.times(dt), down.times(-1).over(strength))


## Returns false if it is left in a wall, since there is no room nearby.
func _leave_cells() -> bool:
	var landing := _landing(Pair.new(0, 0))
	if landing and landing.normals.is_empty():
		return true
	var end := Pair.new(_walls.width * _cell, _walls.height * _cell)
	_shape.center = Pair.new(clampf(_shape.center.x, 0, end.x), clampf(_shape.center.y, 0, end.y))
	var at := _shape.center
	for i in MAX_PUSHES + 1:
		var gap := _deepest_overlap(at)
		if not gap:
			_shape.center = at
			return true
		at = at.minus(gap.normal.times(gap.distance))
		if not (at.x > 0 and at.x < end.x and at.y > 0 and at.y < end.y):
			break
	return _escape()


func _escape() -> bool:
	var start := _shape.center
	var home := _cell_at(start)
	var nearest := INF
	for y in range(home.y - ESCAPE_CELLS, home.y + ESCAPE_CELLS + 1):
		for x in range(home.x - ESCAPE_CELLS, home.x + ESCAPE_CELLS + 1):
			var tried := _center_of(x, y)
			var way := tried.minus(start)
			if way.dot(way) < nearest and not _is_solid(x, y) and not _deepest_overlap(tried):
				nearest = way.dot(way)
				_shape.center = tried
	return nearest < INF


func _move(motion: Pair, up: Pair) -> void:
	var landing: Landing = null if motion.x == 0 and motion.y == 0 else _landing(motion)
	if not landing:
		_move_by_sweeps(motion, up)
		return
	_shape.center = landing.rest
	for normal in landing.normals:
		_note_hit(normal, up)


func _note_hit(normal: Pair, up: Pair) -> void:
	_velocity = _velocity.along(normal)
	is_blocked = true
	is_grounded = is_grounded or normal.dot(up) > GROUND_COSINE


## A circle that fits in a cell, and moves less than its radius, is put at the end of its move and
## pushed straight out of the cells around the nearest corner. Any other move gives null.
func _landing(motion: Pair) -> Landing:
	var radius := _shape.radius
	var longest := radius - 2 * _slop
	var is_small_circle := _shape.half.x + _shape.half.y == 0 and 2 * radius <= _cell
	if not (is_small_circle and motion.dot(motion) < longest * longest):
		return null
	var landing := Landing.new()
	landing.rest = _shape.center.plus(motion)
	var at := landing.rest.over(_cell).plus(Pair.new(0.5, 0.5))
	if not (at.x >= 1 and at.x < _walls.width and at.y >= 1 and at.y < _walls.height):
		return null
	var corner := Pair.new(floorf(at.x), floorf(at.y)).times(_cell)
	var way := landing.rest.minus(corner)
	var side := way.signs()
	var own := Vector2i(floori(at.x) - int(way.x < 0), floori(at.y) - int(way.y < 0))
	var other := own - Vector2i(int(side.x), int(side.y))
	if _is_solid(own.x, own.y):
		return null
	var squared := (radius - _slop) * (radius - _slop)
	if _is_solid(other.x, own.y) and way.x * way.x < squared:
		landing.rest.x = corner.x + side.x * radius
		landing.normals.append(Pair.new(side.x, 0))
	if _is_solid(own.x, other.y) and way.y * way.y < squared:
		landing.rest.y = corner.y + side.y * radius
		landing.normals.append(Pair.new(0, side.y))
	if landing.normals.is_empty() and _is_solid(other.x, other.y) and way.dot(way) < squared:
		var normal := way.over(way.length())
		landing.rest = corner.plus(normal.times(radius))
		landing.normals.append(normal)
	return landing


func _move_by_sweeps(motion: Pair, up: Pair) -> void:
	var last_normal := Pair.new(0, 0)
	for hit in MAX_HITS:
		var length := motion.length()
		if not length > 0:
			return
		var sweep := _sweep(motion.over(length), length)
		if not sweep.normal:
			_shape.center = _shape.center.plus(motion)
			return
		var touching := _shape.center.plus(sweep.direction.times(sweep.distance))
		_shape.center = touching if _deepest_overlap(sweep.rest) else sweep.rest
		_note_hit(sweep.normal, up)
		motion = sweep.direction.times(length - sweep.distance).along(sweep.normal)
		if motion.dot(last_normal) < 0:
			return
		last_normal = sweep.normal


func _sweep(direction: Pair, length: float) -> Sweep:
	var sweep := Sweep.new()
	sweep.direction = direction
	sweep.distance = length
	var reach := _shape.reach()
	var piece := 2 * _cell + reach.x + reach.y
	var from := _shape.center
	for i: int in _walls.width + _walls.height:
		if not i * piece < sweep.distance:
			break
		var to := _shape.center.plus(direction.times(minf((i + 1) * piece, sweep.distance)))
		for wall in _walls_under(from, to):
			_sweep_against(sweep, wall)
		from = to
	return sweep


func _sweep_against(sweep: Sweep, wall: Shape) -> void:
	var center := _shape.center
	var sum := Shape.new(wall.center, _shape.half.plus(wall.half), _shape.radius)
	var core := sum.shrunk(_slop)
	var gap := Shape.new(center, Pair.new(0, 0), 0).gap_to(core)
	var approach := -sweep.direction.dot(gap.normal)
	if gap.distance <= 0:
		if approach > PARALLEL and sweep.distance > 0:
			sweep.distance = 0
			sweep.normal = gap.normal
			sweep.rest = center
		return
	if approach * sweep.distance < gap.distance:
		return
	var entry := core.entry(center.minus(wall.center), sweep.direction)
	if not entry or entry.distance >= sweep.distance:
		return
	sweep.distance = maxf(entry.distance, 0)
	sweep.normal = entry.normal
	sweep.rest = center.plus(sweep.direction.times(sweep.distance)).plus(entry.normal.times(_slop))
	if entry.normal.y == 0:
		sweep.rest.x = wall.center.x + entry.normal.signs().x * sum.reach().x
	if entry.normal.x == 0:
		sweep.rest.y = wall.center.y + entry.normal.signs().y * sum.reach().y


## Null if the body, were it there, would be in no wall.
func _deepest_overlap(center: Pair) -> Gap:
	var deepest: Gap = null
	for wall in _walls_under(center, center):
		var gap := Shape.new(center, _shape.half, _shape.radius).gap_to(wall)
		if gap.distance < (deepest.distance if deepest else -_slop):
			deepest = gap
	return deepest


## The solid cells that the body's bounds cover as its center goes from `a` to `b`.
func _walls_under(a: Pair, b: Pair) -> Array[Shape]:
	var reach := _shape.reach()
	var first := _cell_at(Pair.new(minf(a.x, b.x) - reach.x, minf(a.y, b.y) - reach.y))
	var last := _cell_at(Pair.new(maxf(a.x, b.x) + reach.x, maxf(a.y, b.y) + reach.y))
	var walls: Array[Shape] = []
	for y in range(first.y, last.y + 1):
		for x in range(first.x, last.x + 1):
			if _is_solid(x, y):
				walls.append(Shape.new(_center_of(x, y), Pair.new(_cell / 2, _cell / 2), 0))
	return walls


## At most one cell outside the grid.
func _cell_at(point: Pair) -> Vector2i:
	var x := clampf(point.x / _cell, -1, _walls.width)
	var y := clampf(point.y / _cell, -1, _walls.height)
	return Vector2i(floori(x), floori(y))


func _center_of(x: int, y: int) -> Pair:
	return Pair.new((x + 0.5) * _cell, (y + 0.5) * _cell)


func _is_solid(x: int, y: int) -> bool:
	return x < 0 or y < 0 or x >= _walls.width or y >= _walls.height or _walls.is_solid(x, y)


static func _stored(pair: Pair, is_wide: bool) -> Pair:
	return pair if is_wide else Pair.new(Form.narrowed(pair.x), Form.narrowed(pair.y))


static func _is_in_range(number: float) -> bool:
	return number >= 0 and number <= MAX_NUMBER
