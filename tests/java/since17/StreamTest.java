import java.io.FileInputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import jdk.jfr.Event;
import jdk.jfr.consumer.EventStream;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingStream;
import jdk.management.jfr.RemoteRecordingStream;

class StreamTest {
    static class Numbered extends Event {
        int number;
        String text;
    }

    static class Late extends Event {}

    /** Checks that events arrive once each, in order, with their constants. */
    static class Listener {
        final AtomicInteger count = new AtomicInteger();
        final AtomicReference<Throwable> failure = new AtomicReference<>();

        Listener(EventStream stream) {
            stream.onError(error -> failure.compareAndSet(null, error));
            stream.onEvent(Numbered.class.getName(), event -> {
                int number = count.getAndIncrement();
                if (number != event.getInt("number") || !textFor(number).equals(event.getString("text")) ||
                    !"main".equals(event.getThread().getJavaName()) ||
                    !Recordings.frames(event).get(0).startsWith("StreamTest.commit"))
                    throw new IllegalStateException("expected number " + number + ": " + event);
            });
            stream.startAsync();
        }

        void await(int expected) throws Exception {
            Check.eventually(expected + " events", () -> count.get() >= expected || failure.get() != null);
            Check.equal(null, failure.get());
            Check.equal(expected, count.get());
        }
    }

    static String textFor(int number) {
        return "a string that is pooled, number " + number / 8;
    }

    static void commit(int from, int to) {
        for (int number = from; number < to; number++) {
            Numbered event = new Numbered();
            event.number = number;
            event.text = textFor(number);
            event.commit();
        }
    }

    static void checkLive(EventStream stream) throws Exception {
        Listener listener = new Listener(stream);
        commit(0, 20);
        listener.await(20);
        commit(20, 40); // in the same chunk, with some constants that it has already
        listener.await(40);
        Recordings.rotateTwice();
        commit(40, 60);
        listener.await(60);
    }

    static void testEventsArriveWhileTheChunkIsOpen() throws Exception {
        try (RecordingStream stream = new RecordingStream()) {
            AtomicInteger late = new AtomicInteger();
            stream.onEvent("StreamTest$Late", event -> late.addAndGet(event.getThread() != null ? 1 : 0));
            checkLive(stream);
            new Late().commit();
            Check.eventually("a type that is new to the chunk", () -> late.get() == 1);
        }
    }

    /** Such a stream reads its first batch and no other, so that must be the one with the events. */
    static void testAnEndTimeBeforeTheFirstFlush() throws Exception {
        // Again, if starting took so long that the event came after the end.
        Check.eventually("an event before the end time", () -> {
            try (RecordingStream stream = new RecordingStream()) {
                Instant end = Instant.now().plusMillis(700);
                stream.setEndTime(end);
                Listener listener = new Listener(stream);
                commit(0, 1);
                boolean wasInTime = Instant.now().isBefore(end.minusMillis(10));
                stream.awaitTermination();
                Check.that(listener.count.get() == 1 || !wasInTime, "no event");
                return wasInTime || Check.ZERO;
            }
        });
    }

    static void testRemoteStream() throws Exception {
        try (RemoteRecordingStream stream =
                 new RemoteRecordingStream(ManagementFactory.getPlatformMBeanServer())) {
            checkLive(stream);
        }
    }

    static void testQuickRotationsMissNothing() throws Exception {
        int rotations = Check.ZERO ? 100 : 1000;
        try (RecordingStream stream = new RecordingStream()) {
            Listener listener = new Listener(stream);
            for (int rotation = 0; rotation < rotations; rotation += 2) {
                commit(5 * rotation, 5 * rotation + 10);
                Recordings.rotateTwice();
            }
            listener.await(5 * rotations);
        }
    }

    /** Or it would record its own reading, for ever. */
    static void testTheStreamsThreadIsExcluded() throws Exception {
        Path file = Files.writeString(Recordings.scratch("read.txt"), "text");
        try (RecordingStream stream = new RecordingStream()) {
            List<String> readers = new CopyOnWriteArrayList<>();
            stream.enable("jdk.FileRead").withoutThreshold();
            stream.onEvent("jdk.FileRead", event -> readers.add(event.getThread().getJavaName()));
            stream.startAsync();
            for (int round = 1; round <= 2; round++) {
                int before = readers.size();
                try (FileInputStream in = new FileInputStream(file.toFile())) {
                    in.read();
                }
                Check.eventually("the read", () -> readers.size() > before);
            }
            Check.that(readers.stream().noneMatch(name -> name.startsWith("JFR Event Stream")), readers);
        }
    }

    static void testTheRepositoryOfAnotherProcess() throws Exception {
        Path repository = Recordings.scratch("repository");
        try (Child app = Child.java(Child.agent("start,repository=" + repository), "App", "commit=2",
                                    "await=more", "commit=1", "await=end")) {
            app.awaitOutput("awaiting more");
            List<RecordedEvent> events = new CopyOnWriteArrayList<>();
            try (EventStream stream = EventStream.openRepository(Check.list(repository).get(0))) {
                stream.setStartTime(Instant.EPOCH);
                stream.setReuse(false);
                stream.onEvent("app.Step", events::add);
                stream.startAsync();
                Check.eventually("the first two", () -> events.size() == 2);
                app.finish(0);
                stream.awaitTermination(); // at the final chunk
            }
            Check.equal(List.of(0, 1, 2), Recordings.column(events, "number"));
        }
    }
}
