import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import jdk.jfr.Event;
import jdk.jfr.Recording;
import jdk.jfr.StackTrace;
import jdk.jfr.consumer.RecordedEvent;

/** C, the interpreter and both compilers read one clock, whether or not that is shared with HotSpot. */
public class ClockTest {
    static final int STEPS = Check.EMULATED ? 12_000 : 60_000;
    /** AArch64's counter may tick more slowly than events come. */
    static final long LEAST_STEP_TICKS = System.getProperty("os.arch").equals("aarch64") ? 0 : 1;

    @StackTrace(false)
    static class Tick extends Event {
        int number;
    }

    static native long ticks();

    static native void stepSince(long ticks, int number);

    /** A class of its own, so that nothing of jdk.jfr is loaded before it runs. */
    static class Steps {
        static void step(int number) {
            stepSince(0, number);
            Tick tick = new Tick();
            tick.number = number + 1;
            tick.commit();
        }

        static void record(long heldTicks, long beforeNanos, long afterNanos) throws Exception {
            try (Recording recording = new Recording()) {
                recording.start();
                long least = System.nanoTime() - afterNanos;
                stepSince(heldTicks, 0);
                long most = System.nanoTime() - beforeNanos;
                for (int number = 1; number < STEPS; number += 2)
                    step(number);
                List<RecordedEvent> events = new ArrayList<>();
                Recordings.forEach(Recordings.dump(recording), events::add);
                events.sort(Comparator.comparing(event -> event.getInt("number")));

                long held = events.get(0).getDuration().toNanos();
                Check.that(held > least * 0.99 && held < most * 1.01, List.of(least, held, most));
                Check.equal(STEPS + 1, events.size());
                for (int number = 1; number <= STEPS; number++) {
                    Check.equal(number, events.get(number).getInt("number"));
                    long step =
                        events.get(number).getLong("startTime") - events.get(number - 1).getLong("startTime");
                    Check.that(step >= LEAST_STEP_TICKS, "out of order: " + number + ", by " + step);
                }
            }
        }
    }

    /** Reads the clock before the first use of jdk.jfr, which is when it would start to follow HotSpot's. */
    public static void main(String[] args) throws Exception {
        Thread.sleep(100); // so that the zeros differ, if this is what loads jfrcore
        System.load(args[0]);
        long before = System.nanoTime(), held = ticks();
        Steps.record(held, before, System.nanoTime());
    }

    static boolean sharesClock(String fastTime, String... flags) throws Exception {
        List<String> args = new ArrayList<>(List.of(flags));
        args.addAll(
            List.of("-XX:+UnlockExperimentalVMOptions", "-XX:" + fastTime + "UseFastUnorderedTimeStamps",
                    "-XX:CompileCommand=option,ClockTest*::*,bool,BackgroundCompilation,false", "ClockTest",
                    Path.of(Child.LIBRARY).resolveSibling("tests/libmixed.so").toString()));
        return Child.java(args.toArray(new String[0])).finish(0).contains("the clock is shared");
    }

    static void testTheTscIsShared() throws Exception {
        Path source = Path.of("/sys/devices/system/clocksource/clocksource0/current_clocksource");
        Check.equal(Files.readString(source).equals("tsc\n") &&
                        Files.readString(Path.of("/proc/cpuinfo")).contains("GHz"),
                    sharesClock("+", Child.agent("log=info")));
    }

    static void testLoadedLate() throws Exception {
        sharesClock("+");
    }

    static void testOtherClocksAreNotShared() throws Exception {
        Check.that(!sharesClock("-", Child.agent("log=info")), "HotSpot's is not the TSC");
        Check.that(!sharesClock("+", Child.agent("log=info,clock=monotonic")), "ours is not the TSC");
    }
}
