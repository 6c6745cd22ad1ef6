"""A small server's events, for the tests of the selection and of the commands that use it."""

from chunks import START_NS, Chunk

MS = 10**6
THREADS = {"a": ("pool-1", 11, 101), "b": ("pool-2", 12, 102), "main": ("main [x]", 1, 100),
           "nameless": ("", 31, 0, True), "named": ("task-7", 32, 0, True)}


class Scene(Chunk):
    """One chunk of a run. Times are milliseconds since the run's start, and `n` tells events apart."""

    def __init__(self, start_ms=0, length_ms=1000, ticks_per_ms=MS, first_tick=0, **more):
        super().__init__(START_NS + start_ms * MS, first_tick + start_ms * ticks_per_ms, 1000 * ticks_per_ms,
                         length_ms * MS, **more)
        self.ticks = lambda ms: first_tick + round(ms * ticks_per_ms)
        self.thread("first", 1000 + start_ms)  # so that keys differ between chunks
        timed = "duration long @Timespan=TICKS", "eventThread java.lang.Thread*", "stackTrace jdk.types.StackTrace*"
        self.event_type("web.Request", *timed, "n int", "path java.lang.String", "size long @DataAmount=BYTES")
        self.event_type("jdk.ThreadPark", *timed, "n int", "parkedClass java.lang.Class*")
        self.event_type("jdk.ExecutionSample", "sampledThread java.lang.Thread*", "stackTrace jdk.types.StackTrace*",
                        "n int")

    def timed(self, name, start_ms, end_ms, thread, stack, *values):
        return self.event(name, self.ticks(start_ms), self.ticks(end_ms) - self.ticks(start_ms),
                          self.thread(*THREADS.get(thread, thread)), self.stack(*stack), *values)

    def request(self, n, start_ms, end_ms, thread="a", path="/", size=0):
        return self.timed("web.Request", start_ms, end_ms, thread, ["web/Server serve"], n, path, size)

    def park(self, n, start_ms, end_ms, thread="a", lock="app/Lock"):
        parked = self.constant("java.lang.Class", self.constant("jdk.types.Symbol", lock)) if lock else 0
        return self.timed("jdk.ThreadPark", start_ms, end_ms, thread, ["app/Cart add", "app/Lock take"], n, parked)

    def at(self, n, ms, thread="a", method="app/Cart add"):
        return self.event("jdk.ExecutionSample", self.ticks(ms), self.thread(*THREADS.get(thread, thread)),
                          self.stack("web/Server serve", method), n)
