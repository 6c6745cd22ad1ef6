import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import jdk.jfr.Event;
import jdk.jfr.EventFactory;
import jdk.jfr.StackTrace;
import jdk.jfr.ValueDescriptor;
import jdk.jfr.consumer.RecordedEvent;

/**
 * jfrcore's code in the front end's writer: numbers and strings of every length, at every place in a buffer.
 */
class EncodingTest {
    @StackTrace(false)
    static class Mixed extends Event {
        long wide;
        String text;
        int narrow;
        short half;
        char unit;
    }

    /** Often the least or the greatest of its length. */
    static long number(Random random) {
        int kind = random.nextInt(4);
        long bits = kind == 0 ? Long.MIN_VALUE : kind == 1 ? -1 : random.nextLong();
        return bits >>> random.nextInt(64);
    }

    static String text(Random random) {
        char[] units = new char[random.nextInt(random.nextInt(20) == 0 ? 400 : 26)];
        int limit = new int[] {0x80, 0x100, 0x10000}[random.nextInt(3)];
        for (int i = 0; i < units.length; i++)
            units[i] = (char) random.nextInt(limit);
        return new String(units);
    }

    static void commit(Random random) {
        Mixed event = new Mixed();
        event.wide = number(random);
        event.text = text(random);
        event.narrow = (int) number(random);
        event.half = (short) number(random);
        event.unit = (char) number(random);
        event.commit();
    }

    static void testTheWriterIsRewritten() throws Exception {
        Class<?> writer =
            Class.forName("jdk.jfr.internal." + (Check.JDK >= 21 ? "event." : "") + "EventWriter");
        Check.that(Arrays.stream(writer.getDeclaredMethods())
                       .anyMatch(method -> method.getName().startsWith("jfrcore$")),
                   writer);
    }

    static void testRandomValuesInAHotLoop() throws Exception {
        int count = Check.ZERO || Check.EMULATED ? 5_000 : 60_000;
        Random written = new Random(1), expected = new Random(1);
        List<RecordedEvent> events = Recordings.record(Mixed.class, recording -> {
            for (int i = 0; i < count; i++)
                commit(written);
        });
        Check.equal(count, events.size());
        for (RecordedEvent event : events) {
            Check.equal(number(expected), event.getLong("wide"));
            Check.equal(text(expected), event.getString("text"));
            Check.equal((int) number(expected), event.getInt("narrow"));
            Check.equal((short) number(expected), event.getShort("half"));
            Check.equal((char) number(expected), event.getChar("unit"));
        }
    }

    /** So a buffer ends in the middle of an event's numbers. */
    static void testMoreNumbersThanTheRoomThatIsKeptForThem() throws Exception {
        int count = 1_000;
        List<ValueDescriptor> fields = new ArrayList<>();
        for (int i = 0; i < 100; i++)
            fields.add(new ValueDescriptor(long.class, "n" + i));
        EventFactory factory = EventFactory.create(List.of(), fields);
        Random written = new Random(2), expected = new Random(2);
        var file = Recordings.recordToFile(recording -> {
            for (int i = 0; i < count; i++) {
                Event event = factory.newEvent();
                for (int field = 0; field < fields.size(); field++)
                    event.set(field, number(written));
                event.commit();
            }
        });
        List<RecordedEvent> events = Recordings.read(file, factory.newEvent().getClass().getName());
        Check.equal(count, events.size());
        for (RecordedEvent event : events) {
            for (ValueDescriptor field : fields)
                Check.equal(number(expected), event.getLong(field.getName()));
        }
    }
}
