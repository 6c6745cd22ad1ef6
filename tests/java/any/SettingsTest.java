import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import jdk.jfr.Enabled;
import jdk.jfr.Event;
import jdk.jfr.EventType;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Period;
import jdk.jfr.Recording;
import jdk.jfr.Registered;
import jdk.jfr.consumer.RecordedEvent;

/** Which events are recorded, and how event classes come and go. */
class SettingsTest {
    static class Simple extends Event {
        int number;

        Simple(int number) {
            this.number = number;
        }
    }

    static class Twin extends Event {}

    @Enabled(false)
    static class Off extends Event {}

    @Period("20 ms")
    static class Tick extends Event {}

    static class Late extends Event { String text = "a string that is long enough to pool"; }

    @Label("skipped to get to the next annotation")
    @Registered(false)
    abstract static class Manual extends Event {}

    static class InheritsManual extends Manual {}

    @Registered(true)
    static class OverridesManual extends Manual {}

    /** Its initialiser has each kind of table that must move when code is put in front of it. */
    static class Initialises extends Event {
        static final String RESULT;
        static final int LINE;

        static {
            StringBuilder result = new StringBuilder();
            for (int i = 0; i < 4; i++) {
                switch (i) {
                case 0:
                case 1:
                case 2:
                    result.append(i);
                    break;
                default:
                    try {
                        result.append(Integer.parseInt("x"));
                    } catch (NumberFormatException e) {
                        result.append('!');
                    }
                }
            }
            RESULT = result.toString();
            LINE = new Throwable().getStackTrace()[0].getLineNumber() - lineOfMarker();
        }
    }

    static int lineOfMarker() {
        return new Throwable().getStackTrace()[0].getLineNumber();
    }

    /** Its stack map refers to the offset of a `new`. HotSpot's own rewriting breaks that. */
    static class BranchesInsideNew extends Event {
        static final String RESULT = new String(System.nanoTime() == 0 ? "never" : "made");
    }

    static final CountDownLatch initialising = new CountDownLatch(1), mayFinish = new CountDownLatch(1);

    static class SlowToInitialise extends Event {
        static {
            initialising.countDown();
            while (mayFinish.getCount() > 0)
                Thread.yield();
        }
    }

    static boolean isRegistered(String name) {
        return FlightRecorder.getFlightRecorder().getEventTypes().stream().anyMatch(
            type -> type.getName().equals(name));
    }

    static void testOnlyWhileEnabledAndRecording() throws Exception {
        new Simple(0).commit();
        Path file = Recordings.recordToFile(recording -> {
            new Simple(1).commit();
            new Off().commit();
            Check.that(!new Off().isEnabled(), "enabled");
            recording.disable(Simple.class);
            new Simple(2).commit();
            recording.enable(Simple.class).withoutStackTrace();
            new Simple(3).commit();
        });
        new Simple(4).commit();
        List<RecordedEvent> events = Recordings.read(file, Simple.class.getName());
        Check.equal(List.of(1, 3), Recordings.column(events, "number"));
        Check.that(events.get(0).getStackTrace() != null && events.get(1).getStackTrace() == null, events);
        Check.equal(List.of(), Recordings.read(file, Off.class.getName()));
        Check.equal(List.of(), Recordings.record(Simple.class, recording -> {}));
    }

    static void testThresholdAndTimes() throws Exception {
        Instant[] around = new Instant[2];
        List<RecordedEvent> events = Recordings.record(Simple.class, recording -> {
            for (Duration threshold : List.of(Duration.ofHours(1), Duration.ofMillis(40))) {
                recording.enable(Simple.class).withThreshold(threshold);
                Simple event = new Simple((int) threshold.toMillis());
                around[0] = Instant.now();
                event.begin();
                Thread.sleep(50);
                event.commit();
                around[1] = Instant.now();
            }
        });
        Check.equal(List.of(40), Recordings.column(events, "number"));
        RecordedEvent event = events.get(0);
        Check.that(event.getDuration().toNanos() >= 49_900_000, event);
        Check.that(event.getStartTime().isAfter(around[0].minusMillis(1)), event + " began at " + around[0]);
        Check.that(event.getEndTime().isBefore(around[1].plusMillis(1)), event + " ended by " + around[1]);
    }

    /**
     * Ever longer events, judged by the recorder's own clock: each lies between two that have no threshold.
     */
    static void testTheThresholdIsExact() throws Exception {
        Duration threshold = Duration.ofMillis(5);
        Path file = Recordings.recordToFile(recording -> {
            recording.enable(Simple.class).withThreshold(threshold);
            for (int ms = 0; ms < 10; ms++) {
                Twin outer = new Twin(), inner = new Twin();
                Simple event = new Simple(ms);
                outer.begin();
                event.begin();
                inner.begin();
                Thread.sleep(ms);
                inner.commit();
                event.commit();
                outer.commit();
            }
        });
        List<RecordedEvent> events = Recordings.read(file, Simple.class.getName());
        List<RecordedEvent> twins = Recordings.read(file, Twin.class.getName());
        List<Integer> kept = Recordings.column(events, "number");
        for (int ms = 0; ms < 10; ms++) {
            RecordedEvent inner = twins.get(2 * ms), outer = twins.get(2 * ms + 1);
            if (!kept.contains(ms)) {
                Check.that(inner.getDuration().compareTo(threshold) < 0, "it is missing: " + inner);
                continue;
            }
            RecordedEvent event = events.get(kept.indexOf(ms));
            Check.that(outer.getDuration().compareTo(threshold) >= 0, "it is too short: " + event);
            Check.that(encloses(outer, event) && encloses(event, inner), List.of(outer, event, inner));
        }
    }

    static boolean encloses(RecordedEvent outer, RecordedEvent inner) {
        long lead = inner.getLong("startTime") - outer.getLong("startTime");
        return lead >= 0 && lead + inner.getLong("duration") <= outer.getLong("duration");
    }

    static void testPeriodic() throws Exception {
        AtomicInteger calls = new AtomicInteger();
        Runnable hook = () -> {
            new Tick().commit();
            calls.incrementAndGet();
        };
        FlightRecorder.addPeriodicEvent(Tick.class, hook);
        var events =
            Recordings.record(Tick.class, recording -> Check.eventually("ticks", () -> calls.get() >= 3));
        FlightRecorder.removePeriodicEvent(hook);
        Check.that(events.size() >= 3, events);
        Check.equal("JFR Periodic Tasks", events.get(0).getThread().getJavaName());
    }

    /** So many that they reach the file before the metadata that describes them. */
    static void testRegisteredDuringTheRecording() throws Exception {
        List<RecordedEvent> events = Recordings.read(Recordings.recordToFile(recording -> {
            for (int i = 0; i < 60_000; i++)
                new Late().commit();
        }),
                                                     "SettingsTest$Late");
        Check.equal(60_000, events.size());
        for (RecordedEvent event : events)
            Check.that(new Late().text.equals(event.getString("text")) && event.getStackTrace() != null,
                       event);
    }

    static void testRegistrationIsInherited() throws Exception {
        Path file = Recordings.recordToFile(recording -> {
            new OverridesManual().commit();
            new InheritsManual().commit();
            Check.that(!isRegistered(InheritsManual.class.getName()), "registered by itself");
            FlightRecorder.register(InheritsManual.class);
            new InheritsManual().commit();
            FlightRecorder.unregister(InheritsManual.class);
            new InheritsManual().commit();
        });
        Check.equal(1, Recordings.read(file, OverridesManual.class.getName()).size());
        Check.equal(1, Recordings.read(file, InheritsManual.class.getName()).size());
    }

    static void testAskingForTheTypeInitialisesTheClass() {
        Check.equal(Initialises.class.getName(), EventType.getEventType(Initialises.class).getName());
        Check.equal("012!", Initialises.RESULT);
        Check.equal(-5, Initialises.LINE);
        if (Check.ZERO)
            Check.equal("made", BranchesInsideNew.RESULT);
    }

    static void testARecordingStartsWhileAClassInitialises() throws Exception {
        Thread thread = new Thread(() -> new SlowToInitialise());
        thread.start();
        initialising.await();
        try (Recording recording = new Recording()) {
            recording.start(); // must not wait for the class
            mayFinish.countDown();
            thread.join();
            // JDK 11's front end cannot be told of such a class.
            Check.equal(Check.JDK > 11, new SlowToInitialise().isEnabled());
        }
    }

    static void testEventClassesAreUnloaded() throws Exception {
        List<RecordedEvent> events = Recordings.read(Recordings.recordToFile(recording -> {
            WeakReference<ClassLoader> loader = PrivateLoader.runOnce("plugins", "Plugin");
            PrivateLoader.awaitUnloading(loader);
            Check.that(!isRegistered("Plugin$Own"), "still registered");
        }),
                                                     "Plugin$Own");
        Check.equal(1, events.size());
        Check.equal(Check.JDK > 8 ? "plugins" : null,
                    events.get(0).getClass("type").getClassLoader().getName());
    }

    /** A program may wait until Thread.activeCount() is 1. */
    static void testOurThreadsAreInTheSystemsGroup() throws Exception {
        Recordings.recordToFile(recording -> {
            recording.enable("jdk.ThreadSleep");
            Check.eventually("our thread has joined", () -> {
                for (Thread thread : Thread.getAllStackTraces().keySet()) {
                    if (thread.getName().equals("jfrcore-events")) {
                        Check.equal("system", thread.getThreadGroup().getName());
                        return true;
                    }
                }
                return false;
            });
        });
    }
}
