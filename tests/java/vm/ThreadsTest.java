import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;

/** Threads that start, end and wait; classes that load; and the VM's end. */
public class ThreadsTest {
    static final class Lock {}

    static final Lock LOCK = new Lock();
    static final List<String> WAITS =
        List.of("JavaMonitorEnter", "JavaMonitorWait", "ThreadPark", "ThreadSleep");
    static Duration measured;

    static void await(Thread thread, Thread.State state) {
        while (thread.getState() != state)
            Thread.yield();
    }

    static void sleeper() throws Exception {
        Thread.sleep(60);
    }

    static void waiter() throws Exception {
        synchronized (LOCK) {
            LOCK.wait(60);
        }
    }

    static void parker() {
        LockSupport.parkNanos(1); // uses up any permit
        LockSupport.parkNanos(LOCK, 60_000_000);
    }

    static void holdAgainst(Thread contender, AtomicBoolean holds) {
        synchronized (LOCK) {
            holds.set(true);
            await(contender, Thread.State.BLOCKED);
            for (long end = System.nanoTime() + 60_000_000; System.nanoTime() < end;)
                Thread.yield();
        }
    }

    static void contender() throws Exception {
        Thread contender = Thread.currentThread();
        var holds = new AtomicBoolean();
        new Thread(() -> holdAgainst(contender, holds)).start();
        while (!holds.get())
            Thread.yield();
        synchronized (LOCK) {
            holds.set(false);
        }
    }

    interface Wait {
        void run() throws Exception;
    }

    /** Its duration lies between the 60 ms that were planted and what the caller measured. */
    static RecordedEvent planted(String type, String method, Wait wait) throws Exception {
        VmEvents events = new VmEvents(List.of(type + "#threshold=30 ms"), recording -> {
            long start = System.nanoTime();
            wait.run();
            measured = Duration.ofNanos(System.nanoTime() - start);
        });
        List<RecordedEvent> found = events.in(method, type);
        Check.that(!found.isEmpty(), events.of(type));
        RecordedEvent event = found.get(found.size() - 1);
        Check.that(event.getDuration().toMillis() >= 50 && event.getDuration().minus(measured).toMillis() < 2,
                   event);
        Check.equal(Thread.currentThread().getName(), event.getThread().getJavaName());
        return event;
    }

    static void testSleep() throws Exception {
        Check.equal(Duration.ofMillis(60),
                    planted("ThreadSleep", "sleeper", ThreadsTest::sleeper).getDuration("time"));
    }

    static void testWait() throws Exception {
        RecordedEvent event = planted("JavaMonitorWait", "waiter", ThreadsTest::waiter);
        Check.equal(Lock.class.getName(), event.getClass("monitorClass").getName());
        Check.that(event.getBoolean("timedOut") && event.getDuration("timeout").toMillis() == 60, event);
    }

    static void testPark() throws Exception {
        RecordedEvent event = planted("ThreadPark", "parker", ThreadsTest::parker);
        Check.equal(Lock.class.getName(), event.getClass("parkedClass").getName());
        Check.equal(60_000_000L, event.getLong("timeout"));
    }

    static void testContention() throws Exception {
        RecordedEvent event = planted("JavaMonitorEnter", "contender", ThreadsTest::contender);
        Check.equal(Lock.class.getName(), event.getClass("monitorClass").getName());
        Check.equal("contender", VmEvents.methods(event).get(0));
    }

    static void testVirtualThreadsWaitUnderTheirOwnNames() throws Exception {
        Check.skipIf(Check.JDK < 21, "no virtual threads");
        var task = new java.util.concurrent.FutureTask<>(() -> {
            Thread.currentThread().setName("virtual");
            testContention();
            testWait();
            return null;
        });
        Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
        task.get();
    }

    static void testThresholdsAndStackSettingsAreObeyed() throws Exception {
        Recordings.Work all = recording -> {
            sleeper();
            waiter();
            parker();
            contender();
        };
        VmEvents none = new VmEvents(
            WAITS.stream().map(type -> type + "#threshold=1 h").collect(Collectors.toList()), all);
        VmEvents bare = new VmEvents(
            WAITS.stream().map(type -> type + "#stackTrace=false").collect(Collectors.toList()), all);
        for (String type : WAITS) {
            Check.equal(List.of(), none.of(type));
            Check.that(!bare.of(type).isEmpty() &&
                           bare.of(type).stream().allMatch(e -> e.getStackTrace() == null),
                       type);
        }
    }

    static void testAnInterruptedSleepStillThrows() throws Exception {
        VmEvents events = new VmEvents(List.of("ThreadSleep"), recording -> {
            Thread.currentThread().interrupt();
            try {
                sleeper();
                throw new AssertionError("it slept");
            } catch (InterruptedException expected) {
                Check.that(!Thread.interrupted(), "the interrupt is used up");
            }
        });
        events.only("sleeper", "ThreadSleep");
    }

    static void testAThreadStartsFromItsParentsStackAndEnds() throws Exception {
        Instant before = Instant.now().minusMillis(50);
        VmEvents events = new VmEvents(List.of("ThreadStart", "ThreadEnd"), recording -> {
            Thread child = new Thread(() -> {}, "child");
            child.start();
            child.join();
        });
        RecordedEvent start = events.of("ThreadStart")
                                  .stream()
                                  .filter(e -> e.getThread().getJavaName().equals("child"))
                                  .findAny()
                                  .get();
        RecordedEvent end = events.of("ThreadEnd")
                                .stream()
                                .filter(e -> e.getThread("thread").getJavaName().equals("child"))
                                .findAny()
                                .get();
        Check.that(start.getStartTime().isAfter(before) && start.getStartTime().isBefore(end.getStartTime()),
                   start);
        Check.equal("main", end.getThread().getThreadGroup().getName());
        if (start.hasField("parentThread")) {
            Check.equal("main", start.getThread("parentThread").getJavaName());
            Check.equal(List.of("start0", "start"), VmEvents.methods(start).subList(0, 2));
        }
    }

    static void testAThreadThatIsOlderThanTheRecordingEndsInItsGroup() throws Exception {
        var gate = new java.util.concurrent.Phaser(2);
        Thread older = new Thread(() -> gate.awaitAdvance(gate.arriveAndAwaitAdvance()), "older");
        older.start();
        gate.arriveAndAwaitAdvance();
        List<RecordedEvent> ends = new VmEvents(List.of("ThreadEnd"), recording -> {
                                       gate.forceTermination();
                                       older.join();
                                   }).of("ThreadEnd");
        ends.removeIf(end -> !end.getThread().getJavaName().equals("older"));
        Check.equal(List.of("main"), Recordings.column(ends, "thread.group.name"));
    }

    static final class Late {}

    static void testClassLoad() throws Exception {
        VmEvents events = new VmEvents(List.of("ClassLoad"), recording -> Class.forName("ThreadsTest$Late"));
        List<RecordedEvent> loads = events.in("forName", "ClassLoad");
        loads.removeIf(load -> !load.getClass("loadedClass").getName().equals("ThreadsTest$Late"));
        Check.that(!loads.isEmpty(), events.of("ClassLoad"));
        Check.equal(Check.JDK > 8 ? "app" : null, loads.get(0).getString("definingClassLoader.name"));
    }

    public static void main(String[] args) {
        if (args[0].equals("exit"))
            System.exit(0);
    }

    static void testShutdownGivesItsReason() throws Exception {
        Check.skipIf(Check.JDK != 11 && Check.JDK != 25, "two more JVMs, so only the oldest and the newest");
        for (String way : List.of("exit", "return")) {
            Child child = Child.java(Child.agent("start,filename=end.jfr"), "ThreadsTest", way);
            child.finish(0);
            List<RecordedEvent> events = new VmEvents(child.directory().resolve("end.jfr")).of("Shutdown");
            Check.equal(List.of(way.equals("exit") ? "Shutdown requested from Java"
                                                   : "No remaining non-daemon Java threads"),
                        Recordings.column(events, "reason"));
            Check.equal(way.equals("exit"), VmEvents.methods(events.get(0)).contains("main"));
        }
    }

    static class Halter {
        public static void main(String[] args) throws Exception {
            Recording recording = new Recording();
            recording.enable("jdk.ThreadSleep").withThreshold(Duration.ZERO);
            recording.start();
            for (int i = 0; i < 30; i++)
                Thread.sleep(1);
            Runtime.getRuntime().halt(0);
        }
    }

    static void testHaltingLosesNoEvent() throws Exception {
        Check.skipIf(Check.JDK < 17, "the open chunk has another name");
        Child child = Child.java(Child.agent("vmevents=" + Check.VM_EVENTS + ",repository=chunks"),
                                 Halter.class.getName());
        child.finish(0);
        Path folder = Check.list(child.directory().resolve("chunks")).get(0);
        Check.equal(30, new VmEvents(Check.list(folder).get(0)).of("ThreadSleep").size());
    }
}
