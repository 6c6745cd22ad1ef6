import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import jdk.jfr.consumer.RecordedEvent;

/** jdk.ExecutionSample and jdk.NativeMethodSample. */
public class SamplesTest {
    static final double TOLERANCE = 5; // percentage points
    static long state = 1;

    static long threeQuarters(long x) {
        for (int i = 0; i < 300; i++)
            x = x * 6364136223846793005L + (x >>> 13);
        return x;
    }

    static long oneQuarter(long x) {
        for (int i = 0; i < 100; i++)
            x = x * 6364136223846793005L + (x >>> 13);
        return x;
    }

    static void both() {
        for (int i = 0; i < 20; i++)
            state = oneQuarter(threeQuarters(state)) | 1;
    }

    static long cpuNanos() {
        return java.lang.management.ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    }

    /** By CPU time, so that a busy machine gives as many samples. */
    static void repeat(Runnable work, int ms) {
        for (long end = cpuNanos() + ms * 1_000_000L; cpuNanos() < end;) {
            for (int i = 0; i < (Check.ZERO ? 2 : 200); i++)
                work.run();
        }
    }

    static List<RecordedEvent> withTop(List<RecordedEvent> samples, String method) {
        return samples.stream()
            .filter(e -> VmEvents.methods(e).get(0).equals(method))
            .collect(Collectors.toList());
    }

    static boolean isInlined(RecordedEvent sample) {
        return sample.getStackTrace().getFrames().get(0).getType().equals("Inlined");
    }

    static List<RecordedEvent> sampleBoth(int periodMs, int ms) throws Exception {
        return new VmEvents(List.of("ExecutionSample#period=" + periodMs + " ms"),
                            r -> repeat(SamplesTest::both, ms))
            .in("both", "ExecutionSample");
    }

    static boolean areAllInlined(List<RecordedEvent> samples) {
        return !samples.isEmpty() && samples.stream().allMatch(SamplesTest::isInlined);
    }

    static void testInlinedMethodsGetTheirShares() throws Exception {
        Check.eventually("both methods are inlined", () -> {
            List<RecordedEvent> samples = sampleBoth(1, 200);
            return Check.ZERO || areAllInlined(withTop(samples, "threeQuarters")) &&
                                     areAllInlined(withTop(samples, "oneQuarter"));
        });
        // From here on every sample counts, until chance alone cannot put a share outside the tolerance.
        List<RecordedEvent> all = new ArrayList<>();
        Check.eventually("enough samples", () -> {
            all.addAll(sampleBoth(1, 700));
            return 5 * Math.sqrt(75.0 * 25 / all.size()) < TOLERANCE;
        });
        List<RecordedEvent> large = withTop(all, "threeQuarters"), small = withTop(all, "oneQuarter");
        Check.that(large.size() + small.size() > 0.85 * all.size() && large.size() > 2 * small.size(),
                   large.size() + " and " + small.size() + " of " + all.size());
        Check.skipIf(Check.EMULATED,
                     "an emulator takes signals only between blocks, and gives those other costs");
        VmEvents.near(75, 100.0 * large.size() / all.size(), TOLERANCE, "the larger share");
        VmEvents.near(25, 100.0 * small.size() / all.size(), TOLERANCE, "the smaller share");

        RecordedEvent last = large.stream().max((a, b) -> a.getStartTime().compareTo(b.getStartTime())).get();
        Check.equal(Check.ZERO ? "Interpreted" : "Inlined",
                    last.getStackTrace().getFrames().get(0).getType());
        Check.equal("main", last.getThread("sampledThread").getJavaName());
        Check.equal("STATE_RUNNABLE", last.getString("state"));
        Check.that(VmEvents.methods(last).contains("main"), last);
    }

    interface Shape {
        int sides();
    }

    static final Shape[] SHAPES = {() -> 3, () -> 4, () -> 5, () -> 6};
    static final byte[] FROM = new byte[2000], TO = new byte[2000];

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    /** Mostly in prologues, epilogues, dispatch stubs, intrinsics and C. */
    static void edges() {
        for (int i = 0; i < 40; i++)
            state += SHAPES[i & 3].sides();
        System.arraycopy(FROM, 0, TO, 0, TO.length);
        state += fibonacci(8) + System.nanoTime() + (long) Math.pow(state, 0.3);
    }

    static void testWalksReachTheBottomFromAnywhere() throws Exception {
        VmEvents events =
            new VmEvents(List.of("ExecutionSample#period=1 ms"), r -> repeat(SamplesTest::edges, 500));
        int whole = events.in("testWalksReachTheBottomFromAnywhere", "ExecutionSample").size();
        List<RecordedEvent> failed = events.in("failedWalk", "ExecutionSample");
        Check.that(whole > 20 && failed.size() <= 3 + whole / 20, whole + " whole, and failed: " + failed);
        failed.forEach(sample -> Check.that(sample.getStackTrace().isTruncated(), sample));
    }

    static double real = 1.5;

    static void calculate() {
        real = Math.pow(real + 2, 0.3) + Math.exp(real / 9) + Math.sin(real) + Math.log(real + 2);
    }

    /** Not with repeat(): with another callee, JDK 17's C2 gives the loops of both() to another method. */
    static void calculateForLong() {
        for (int i = 0; i < (Check.ZERO ? 200 : 5000); i++) {
            state += System.nanoTime();
            for (int j = 0; j < 1000; j++)
                calculate();
        }
    }

    /** JDK 8 inlines these as x87 code that moves the stack pointer, over old return addresses. */
    static void testFloatingPointCodeHasNoFalseCaller() throws Exception {
        VmEvents events = new VmEvents(List.of("ExecutionSample#period=1 ms"), r -> calculateForLong());
        List<RecordedEvent> samples = events.in("calculate", "ExecutionSample");
        Check.that(!samples.isEmpty(), "samples");
        for (RecordedEvent sample : samples) {
            List<String> methods = VmEvents.methods(sample);
            Check.that(methods.get(methods.indexOf("calculate") + 1).matches("calculateForLong|failedWalk"),
                       sample);
        }
        long failed = samples.stream().filter(sample -> sample.getStackTrace().isTruncated()).count();
        Check.that(failed <= 3 + samples.size() / 5, failed + " of " + samples.size());
    }

    static void awaitByte(Pipe pipe, AtomicInteger count) {
        try {
            count.set(pipe.source().read(ByteBuffer.allocate(1)));
        } catch (java.io.IOException e) {
            throw new AssertionError(e);
        }
    }

    static void testAThreadThatWasAlreadyInASystemCallIsSampledAndNotDisturbed() throws Exception {
        Pipe pipe = Pipe.open();
        AtomicInteger count = new AtomicInteger();
        Thread reader = new Thread(() -> awaitByte(pipe, count), "reader");
        reader.start();
        Check.eventually("a native sample", () -> {
            VmEvents events = new VmEvents(List.of("NativeMethodSample#period=2 ms"), r -> Thread.sleep(100));
            Check.equal(List.of(), events.of("ExecutionSample"));
            List<RecordedEvent> samples = withTop(events.in("awaitByte", "NativeMethodSample"), "read0");
            for (RecordedEvent sample : samples) {
                Check.equal("reader", sample.getThread("sampledThread").getJavaName());
                Check.equal("Native", sample.getStackTrace().getFrames().get(0).getType());
            }
            return samples.size() > 1;
        });
        pipe.sink().write(ByteBuffer.allocate(1));
        reader.join();
        Check.equal(1, count.get());
    }

    /** There are never too many. A busy machine delays some, so it may take rounds to see the usual gap. */
    static void testThePeriodSetsThePace() throws Exception {
        Check.eventually("samples 50 ms apart", () -> {
            long start = System.nanoTime();
            List<RecordedEvent> samples = sampleBoth(50, 400);
            Check.that(samples.size() <= (System.nanoTime() - start) / 50_000_000 + 1, samples.size());
            int onTime = 0;
            for (int i = 1; i < samples.size(); i++) {
                Duration gap =
                    Duration.between(samples.get(i - 1).getStartTime(), samples.get(i).getStartTime());
                onTime += Math.abs(gap.toMillis() - 50) <= 10 ? 1 : 0;
            }
            return onTime >= 5;
        });
    }
}
