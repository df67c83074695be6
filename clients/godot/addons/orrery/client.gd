class_name OrreryClient
extends Node
## A connection to an Orrery server, and the world as this player sees it.
##
## It works while it is in the scene tree, and outlasts broken connections.
## [codeblock]
## var client := OrreryClient.new()
## add_child(client)
## client.connect_to("ws://127.0.0.1:7777")
## await client.joined
## await client.send("steer", {"x": 1, "y": 0})
## print(client.component(client.owned("Position")[0], "Position"))
## [/codeblock]

## A new session has its first state: at the start, after a redirect, or on joining anew.
signal joined
## A whole snapshot or delta has been applied, and its other signals have been emitted.
signal state_applied(frame: OrreryFrame)
## The game emitted an event.
signal event_received(event: String, args: Dictionary)
signal status_changed(status: Status)
## The world has finished.
signal finished(result: Variant)
## The client has ended. The error is null after [method close], and once the world has finished.
signal closed(error: OrreryError)
signal _settled

## It is OPEN while the replica follows the server.
enum Status { CLOSED, CONNECTING, OPEN, RECONNECTING }

## The release of Orrery that this addon came with.
const VERSION := "0.2.0"

const Checker := preload("wire/checker.gd")
const InputCheck := preload("motion/input_check.gd")
const Inputs := preload("motion/inputs.gd")
const Listing := preload("session/listing.gd")
const Options := preload("session/options.gd")
const Packer := preload("wire/packer.gd")
const Requests := preload("session/requests.gd")
const Session := preload("session/session.gd")
const Unpacker := preload("wire/unpacker.gd")
const Url := preload("session/url.gd")

var status := Status.CLOSED
## Why the client has ended, or null.
var error: OrreryError
## The player's number, as in the component Owner. It is 0 for an admin and a spectator.
var id := 0
var world := ""
## Both are set as soon as the replica shows the world's last state.
var has_finished := false
var result: Variant
var received_bytes := 0
## The same two objects serve for every connection.
var replica := OrreryReplica.new()
var clock := OrreryClock.new()

var _session: Session
var _decoder: OrreryDecoder
var _inputs := Inputs.new(clock, _post_input)
var _grids := {}
var _is_new_session := true
## The message which says that the next state is the last.
var _finishing := {}
var _is_polling := false


func _init() -> void:
	process_mode = PROCESS_MODE_ALWAYS
	process_priority = -100  # Other nodes then see this frame's state.


func _process(_delta: float) -> void:
	poll()


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and _session:
		_session.hang_up()


## Starts to connect, and ends any earlier session without [signal closed]. An empty URL means the
## server on this machine, or on the web the one that served the page. The options are world, match,
## token, guest, args, lockstep, rejoin, reconnect_timeout, silence_timeout, max_bytes and ca_file.
## Whatever goes wrong is reported by [signal closed], in a later frame.
func connect_to(url := "", options := {}) -> void:
	var earlier := _session
	if earlier:
		earlier.ended.disconnect(_on_ended)
		earlier.broke.disconnect(_on_broke)
	var address := Url.parse(url if url else Url.usual())
	var settings := Options.new(options)
	if not address:
		settings.error = Url.refusal(url)
	_session = Session.new(address, settings)
	_session.welcomed.connect(_on_welcomed)
	_session.received.connect(_on_received)
	_session.round_trip_measured.connect(clock.note_round_trip)
	_session.broke.connect(_on_broke)
	_session.ended.connect(_on_ended)
	_decoder = OrreryDecoder.new(settings.max_bytes, replica)
	error = null
	has_finished = false
	result = null
	_inputs.hold(null)
	_set_status(Status.CONNECTING)
	if earlier:
		earlier.end(null)  # This runs the code that awaits its requests, so it comes last.


## Waits until the client has state or has ended, and returns null or why it has.
func wait_until_open() -> OrreryError:
	while status == Status.CONNECTING or status == Status.RECONNECTING:
		await _settled
	return null if status == Status.OPEN else _ending()


## Gives up the seat, even between two connections. It waits up to two seconds for the last acks.
func close() -> void:
	if _session:
		_session.leave()
		await _session.ended


## Reads what has come, and sends the inputs that are due. A client in the tree does so each frame.
func poll() -> void:
	if _is_polling:
		return
	_is_polling = true
	clock.time = OrreryClock.seconds()
	var session := _session  # It must outlive its poll, even if a listener replaces it.
	if session:
		_inputs.send_due()
		session.poll()
	_is_polling = false


## Sets the token for later connections, since resuming needs a JWT that has not expired.
func set_token(token: String) -> void:
	if _session:
		_session.options.credentials["token"] = token


## Runs a command exactly once. By the time of the reply, the replica shows its effect.
func send(command: String, args := {}) -> OrreryReply:
	var message := {"t": "cmd", "name": command, "args": args}
	if status == Status.OPEN:
		message["seen"] = clock.drawn()
	return await _ask(message)


## Asks the server, in text such as "Position, !Dead". The result has each match's components by id.
func query(text: String) -> OrreryReply:
	var reply: OrreryReply = await _ask({"t": "query", "q": text})
	return reply if reply.error else _decoder.read_entities(reply.result)


## Applies all of an admin's edits, or none. The result has the id of each spawned "$name".
func edit(operations: Array) -> OrreryReply:
	return await _ask({"t": "edit", "ops": operations})


## For an admin: [code]control("step", {"n": 10})[/code].
func control(action: String, args := {}) -> OrreryReply:
	return await _ask(args.merged({"t": "control", "do": action}, true))


## The result is an Array of the worlds that list themselves, for a lobby. It needs no connection.
func list_worlds(url := "") -> OrreryReply:
	return await Listing.fetch(self, url if url else Url.usual())


## In lockstep: this player has seen the replica's tick, and has sent all that it had to.
func say_ready() -> void:
	if _session:
		_session.say_ready(replica.tick)


## Wraps an int's bits, to send a u64 of 2^63 or more.
static func unsigned(bits: int) -> RefCounted:
	var number := Packer.Unsigned.new()
	number.bits = bits
	return number


## The entities that this player owns and that have a component, or each in an Array of them.
func owned(components: Variant = []) -> Array[int]:
	var names := Array(components) if typeof(components) >= TYPE_ARRAY else [components]
	var ids := replica.having(["Owner"] + names)
	ids.assign(ids.filter(is_own))
	return ids


## Whether this player owns the entity.
func is_own(entity: int) -> bool:
	return is_same(replica.component(entity, "Owner").get("client"), id)


## See [method OrreryReplica.component].
func component(entity: int, component_name: String) -> Dictionary:
	return replica.component(entity, component_name)


## One of the game's grids. The same object serves for every later tick.
func grid(grid_name: String) -> OrreryGrid:
	if not _grids.has(grid_name):
		_grids[grid_name] = OrreryGrid.new(replica, grid_name)
	return _grids[grid_name]


## From now on sends this input every tick, until it is replaced. It is a Dictionary, a record or a
## vector; null ends the stream. One that the server would refuse is reported, and gives false.
func set_input(input: Variant) -> bool:
	var fields: Variant = _checked_input(input) if input != null else null
	if fields != null or input == null:
		_inputs.hold(fields)
	return fields != null or input == null


## Sends one input, for a program that keeps its own pace.
func send_input(input: Variant) -> bool:
	var fields: Variant = _checked_input(input)
	if fields != null:
		_inputs.send(fields)
	return fields != null


## Draws a component between two states. Keep what it returns.
func interpolate(component_name: String) -> OrreryInterpolation:
	return OrreryInterpolation.new(replica, clock, component_name)


## Runs one's own entity ahead on inputs. Keep what it returns.
## [param what] is a component's name, and the state its fields; or an Array of names, and the state
## has each by name; or a Callable that returns any Dictionary, or null.
## [param step] takes the state, an input and a tick's seconds, and returns the next state.
func predict(what: Variant, step: Callable) -> OrreryPrediction:
	return OrreryPrediction.new(replica, clock, _inputs, _read_own.bind(what), step)


func _read_own(what: Variant) -> Array:
	if what is Callable:
		return [0, what.call() if what.is_valid() else null]
	var ids := owned(what)
	if ids.is_empty():
		return [0, null]
	if typeof(what) < TYPE_ARRAY:
		return [ids[0], component(ids[0], what)]
	var state := {}
	for each: String in what:
		state[each] = component(ids[0], each)
	return [ids[0], state]


## It is no coroutine, since Godot leaks one that another awaits when their node is freed.
func _ask(message: Dictionary) -> Signal:
	return _session.request(message) if _session else Requests.refuse(_ending())


func _ending() -> OrreryError:
	return error if error else OrreryError.new("closed", "the client is not connected")


## The input as the server will read it, or null.
func _checked_input(input: Variant) -> Variant:
	var packed := Packer.new(input)
	var fault := packed.error
	var fields: Variant = null if fault else Unpacker.new(Checker.new()).unpack(packed.bytes)
	if not fault and not fields is Dictionary:
		fault = OrreryError.new("bad_args", "an input is a Dictionary of its fields")
	if not fault and status == Status.OPEN:
		if replica.schema.input:
			fault = InputCheck.of_fields(replica.schema.input, fields)
		else:
			fault = OrreryError.new("bad_args", "this game has no input stream: send commands")
	if fault:
		push_error(fault.message)
	return null if fault else fields


func _post_input(message: Dictionary) -> bool:
	return status == Status.OPEN and replica.schema.input and _session.post(message)


func _set_status(new_status: Status) -> void:
	if new_status != status:
		status = new_status
		status_changed.emit(status)


func _on_welcomed(welcome: Dictionary, is_resumed: bool) -> void:
	id = welcome.client
	world = welcome.world
	_finishing = {}
	clock.restart(welcome.rate, welcome.tick)
	_inputs.note_welcome(is_resumed, welcome.get("input", 0))
	if not is_resumed:
		_is_new_session = true
		_decoder.leave_world()


func _on_received(message: Dictionary, size_bytes: int) -> void:
	received_bytes += size_bytes
	var frame := _decoder.apply(message, size_bytes)
	if _decoder.error:
		_session.end(_decoder.error)
	elif frame:
		_note_frame(frame)
		_report(frame, _session)
	elif is_same(message.get("t"), "finishing"):
		_finishing = message
	elif is_same(message.get("t"), "finished"):
		has_finished = true
		result = message.get("result")
		finished.emit(result)


func _note_frame(frame: OrreryFrame) -> void:
	# A finished world gets more states only if it is reset, or left for another.
	if _finishing or _is_new_session or frame.tick != replica.previous_tick:
		has_finished = not _finishing.is_empty()
		result = _finishing.get("result")
	_finishing = {}
	clock.note_state(frame.tick)
	_inputs.note_applied(frame.applied_input)
	_session.mark_sound()


## Any listener may connect anew, which ends this session and so the report.
func _report(frame: OrreryFrame, session: Session) -> void:
	var is_joining := _is_new_session
	_is_new_session = false
	replica.announce()
	if _session == session:
		_set_status(Status.OPEN)
	if _session == session and frame.is_snapshot:
		if _inputs.held != null and not set_input(_inputs.held):  # It may predate this schema.
			_inputs.hold(null)
		if is_joining:
			joined.emit()
		_settled.emit()
	for event in frame.events:
		if _session == session:
			event_received.emit(event[0], event[1])
	if _session == session:
		state_applied.emit(frame)


func _on_broke() -> void:
	if status == Status.OPEN:
		_set_status(Status.RECONNECTING)


func _on_ended(cause: OrreryError) -> void:
	_session = null
	error = cause
	_inputs.hold(null)
	if cause and closed.get_connections().is_empty() and _settled.get_connections().is_empty():
		push_error("Orrery: %s" % cause)  # Else an `await joined` would wait without a word.
	_set_status(Status.CLOSED)
	closed.emit(cause)
	_settled.emit()
