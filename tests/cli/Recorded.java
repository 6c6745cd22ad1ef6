import java.nio.file.Paths;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.LongUnaryOperator;
import jdk.jfr.Category;
import jdk.jfr.Configuration;
import jdk.jfr.DataAmount;
import jdk.jfr.Event;
import jdk.jfr.Frequency;
import jdk.jfr.MemoryAddress;
import jdk.jfr.Name;
import jdk.jfr.Percentage;
import jdk.jfr.Recording;
import jdk.jfr.Timespan;
import jdk.jfr.Timestamp;

/**
 * Recorded OUT CHUNKS COUNT: has the JDK's own recorder write samples, and COUNT events of every type of
 * field to each chunk.
 */
public class Recorded {
    @Name("test.Everything")
    @Category({"Test Suite", "Values"})
    static class Everything extends Event {
        boolean flag;
        byte tiny;
        short small;
        char letter;
        int whole;
        long large;
        float narrow;
        double wide;
        String text;
        Class<?> type;
        Thread thread;
        @Timespan(Timespan.NANOSECONDS) long nanos;
        @Timespan(Timespan.MILLISECONDS) long millis;
        @Timespan(Timespan.SECONDS) int seconds;
        @Timestamp long moment;
        @DataAmount long bytes;
        @DataAmount(DataAmount.BITS) @Frequency int bitRate;
        @Percentage float share;
        @MemoryAddress long address;
    }

    private static final String[] TEXTS = {null,
                                           "",
                                           "plain",
                                           "long enough to be put in the string pool",
                                           "\"\\/\b\f\n\r\t\0\033[2J",
                                           "</script><!--",
                                           "gr\u00fc\u00df \u4e16\u754c \ud83d\ude00",
                                           "half \ud83d of a pair"};
    private static final Class<?>[] TYPES = {null, String.class, int[][].class, Everything[].class};
    private static final List<Object> leak = new ArrayList<>();
    private static volatile long sink;

    public static void main(String[] arguments) throws Exception {
        Random random = new Random(1);
        try (Recording recording = new Recording(Configuration.getConfiguration("profile"))) {
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(10));
            recording.enable("jdk.OldObjectSample").with("cutoff", "infinity");
            recording.start();
            for (int chunk = Integer.parseInt(arguments[1]); chunk > 0; chunk--) {
                for (int i = Integer.parseInt(arguments[2]); i > 0; i--) {
                    commitEverything(random);
                }
                spin(x -> mix(x));
                if (chunk > 1) {
                    rotate();
                }
            }
            recording.stop();
            recording.dump(Paths.get(arguments[0]));
        }
    }

    /** Starting a recording begins a new chunk. */
    private static void rotate() {
        try (Recording other = new Recording()) {
            other.start();
        }
    }

    private static long anyMagnitude(Random random) {
        return random.nextLong() >> random.nextInt(64);
    }

    private static void commitEverything(Random random) {
        Everything event = new Everything();
        event.begin();
        event.flag = random.nextBoolean();
        event.tiny = (byte) random.nextInt();
        event.small = (short) random.nextInt();
        event.letter = (char) anyMagnitude(random);
        event.whole = (int) anyMagnitude(random);
        event.large = anyMagnitude(random);
        event.narrow =
            random.nextBoolean() ? Float.intBitsToFloat(random.nextInt()) : anyMagnitude(random) / 1000f;
        event.wide =
            random.nextBoolean() ? Double.longBitsToDouble(random.nextLong()) : anyMagnitude(random) / 1e6;
        event.text = TEXTS[random.nextInt(TEXTS.length)];
        event.type = TYPES[random.nextInt(TYPES.length)];
        event.thread = random.nextBoolean() ? Thread.currentThread() : null;
        event.nanos = anyMagnitude(random);
        event.millis = anyMagnitude(random) >> 20;
        event.seconds = (int) anyMagnitude(random);
        event.moment = anyMagnitude(random);
        event.bytes = anyMagnitude(random);
        event.bitRate = (int) anyMagnitude(random);
        event.share = random.nextFloat();
        event.address = anyMagnitude(random);
        event.commit();
    }

    private static void spin(LongUnaryOperator step) {
        for (long end = System.nanoTime() + 400_000_000; System.nanoTime() < end;) {
            sink = step.applyAsLong(sink);
            leak.add(new byte[2000]);
        }
    }

    private static long mix(long x) {
        for (long i = 0; i < 100_000; i++) {
            x = x * 31 + (x >>> 7) + i;
        }
        return x;
    }
}
