import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import jdk.jfr.AnnotationElement;
import jdk.jfr.Event;
import jdk.jfr.EventFactory;
import jdk.jfr.Name;
import jdk.jfr.ValueDescriptor;
import jdk.jfr.consumer.RecordedClass;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedThread;

/** What is read back is exactly what was committed. */
class FieldsTest {
    static final String EMOJI = "\uD83D\uDE80";

    static class Primitives extends Event {
        boolean z;
        byte b;
        char c;
        short s;
        int i;
        long j;
        float f;
        double d;
        String after =
            "a string that is long enough to pool"; // found only if all before it is skipped rightly
    }

    static class Text extends Event { String value; }

    static class Refers extends Event {
        Thread thread;
        Class<?> type;
    }

    abstract static class Base extends Event { protected int inherited = 7; }

    static class Middle extends Base { String middle = "m"; }

    static class Leaf extends Middle { long own = -1; }

    static void testEveryPrimitiveAtItsLimits() throws Exception {
        List<List<Object>> rows =
            List.of(List.of(false, Byte.MIN_VALUE, '\0', Short.MIN_VALUE, Integer.MIN_VALUE, Long.MIN_VALUE,
                            Float.NaN, -0.0),
                    List.of(true, Byte.MAX_VALUE, '\uffff', Short.MAX_VALUE, Integer.MAX_VALUE,
                            Long.MAX_VALUE, Float.MIN_VALUE, Double.MAX_VALUE),
                    List.of(true, (byte) -1, '\u00e9', (short) -1, -1, -1L, -1.5f, Double.NEGATIVE_INFINITY));
        List<RecordedEvent> events = Recordings.record(Primitives.class, recording -> {
            for (List<Object> row : rows) {
                Primitives event = new Primitives();
                for (int i = 0; i < row.size(); i++)
                    Primitives.class.getDeclaredField("zbcsijfd".substring(i, i + 1)).set(event, row.get(i));
                event.commit();
            }
        });
        Check.equal(rows.size(), events.size());
        for (int row = 0; row < rows.size(); row++) {
            for (int i = 0; i < 8; i++)
                Check.equal(rows.get(row).get(i), events.get(row).getValue("zbcsijfd".substring(i, i + 1)));
            Check.equal(new Primitives().after, events.get(row).getString("after"));
        }
    }

    static void checkStrings(List<String> values) throws Exception {
        Check.equal(values, Recordings.column(Recordings.record(Text.class, recording -> {
            long waiting = 0;
            for (String value : values) {
                int length = value == null ? 0 : value.length();
                if (length > 1 << 20 && waiting > 1 << 20) { // or the pool would drop the earlier ones
                    Recordings.rotateTwice();
                    waiting = 0;
                }
                waiting += length;
                Text event = new Text();
                event.value = value;
                event.commit();
            }
        }), "value"));
    }

    static void testStringsInlineAndPooled() throws Exception {
        List<String> values = new ArrayList<>(Arrays.asList(null, ""));
        for (String odd : List.of("plain", "\0", "a\0b", EMOJI, "\u00e9\u4e2d", "\ud800 lone half")) {
            values.add(odd);
            for (int repeat = 0; repeat < 3; repeat++) // the front end pools a string when it comes again
                values.add("long enough to be pooled " + odd);
        }
        checkStrings(values);
    }

    static void testStringsAroundEveryBufferSize() throws Exception {
        List<String> values = new ArrayList<>();
        for (int length = 100; length < 300_000; length += length / 3)
            values.add("x".repeat(length));
        checkStrings(values);
    }

    static void testStringsLargerThanAllBuffersTogether() throws Exception {
        checkStrings(List.of("before", "y".repeat(3 << 20), "between", EMOJI.repeat(2 << 20), "after"));
    }

    static RecordedEvent recordReference(Thread thread, Class<?> type) throws Exception {
        return Recordings
            .record(Refers.class,
                    recording -> {
                        Refers event = new Refers();
                        event.thread = thread;
                        event.type = type;
                        event.commit();
                    })
            .get(0);
    }

    static void testThreadsInEveryState() throws Exception {
        CountDownLatch started = new CountDownLatch(1), end = new CountDownLatch(1);
        Thread thread = new Thread(new ThreadGroup("group " + EMOJI), () -> {
            started.countDown();
            while (end.getCount() > 0)
                Thread.yield();
        }, "name\0" + EMOJI);
        Check.equal(thread.getName(), recordReference(thread, null).getThread("thread").getJavaName());

        thread.start();
        started.await();
        RecordedThread running = recordReference(thread, null).getThread("thread");
        end.countDown();
        Check.equal(thread.getName(), running.getJavaName());
        Check.equal(thread.getId(), running.getJavaThreadId());
        Check.that(running.getOSThreadId() > 0, running);
        Check.equal("group " + EMOJI, running.getThreadGroup().getName());
        Check.equal("main", running.getThreadGroup().getParent().getName());

        Thread ended = new Thread("ended");
        ended.start();
        ended.join();
        Check.equal(ended.getId(), recordReference(ended, null).getThread("thread").getJavaThreadId());
        Check.equal(null, recordReference(null, null).getThread("thread"));
    }

    static void testTheWritingThreadAfterItsEnd() throws Exception {
        Thread thread = new Thread(() -> new Text().commit(), "writer " + EMOJI);
        RecordedThread recorded = Recordings
                                      .record(Text.class,
                                              recording -> {
                                                  thread.start();
                                                  thread.join();
                                              })
                                      .get(0)
                                      .getThread();
        Check.equal(thread.getName(), recorded.getJavaName());
        Check.equal(thread.getName(), recorded.getOSName());
        Check.equal(thread.getId(), recorded.getJavaThreadId());
    }

    static void testClassesOfEveryKind() throws Exception {
        for (Class<?> type :
             List.of(int.class, void.class, long[][].class, String[].class, List.class, Leaf.class)) {
            RecordedClass recorded = recordReference(null, type).getClass("type");
            Check.equal(type.getName(), recorded.getName());
            Check.equal(type.getModifiers(), recorded.getModifiers());
        }
        Check.equal(null, recordReference(null, null).getClass("type"));

        RecordedClass string = recordReference(null, String.class).getClass("type");
        Check.equal(Modifier.PUBLIC | Modifier.FINAL, string.getModifiers());
        Check.equal("bootstrap", string.getClassLoader().getName());
        Check.equal("java/lang", string.getString("package.name"));
        Check.equal(true, string.getBoolean("package.exported"));
        if (Check.JDK > 8) {
            Check.equal("java.base", string.getString("package.module.name"));
            Check.equal("jrt:/java.base", string.getString("package.module.location"));
            Check.equal("app", recordReference(null, Leaf.class).getClass("type").getClassLoader().getName());
        }

        Runnable lambda = () -> {};
        RecordedClass hidden = recordReference(null, lambda.getClass()).getClass("type");
        Check.contains(hidden.getName(), "FieldsTest$$Lambda");
        Check.that(!hidden.hasField("hidden") || hidden.getBoolean("hidden"), hidden);
    }

    static void testInheritedFields() throws Exception {
        var file = Recordings.recordToFile(recording -> {
            new Middle().commit();
            new Leaf().commit();
        });
        RecordedEvent leaf = Recordings.read(file, Leaf.class.getName()).get(0);
        Check.equal(List.of(7, "m", -1L),
                    List.of(leaf.getInt("inherited"), leaf.getString("middle"), leaf.getLong("own")));
        Check.equal(List.of(7),
                    Recordings.column(Recordings.read(file, Middle.class.getName()), "inherited"));
    }

    static void testEventFactory() throws Exception {
        var file = Recordings.recordToFile(recording -> {
            EventFactory factory = EventFactory.create(
                List.of(new AnnotationElement(Name.class, "made.Event")),
                List.of(new ValueDescriptor(String.class, "text"), new ValueDescriptor(Class.class, "type")));
            Event event = factory.newEvent();
            event.set(0, EMOJI);
            event.set(1, Integer.class);
            event.commit();
        });
        RecordedEvent event = Recordings.read(file, "made.Event").get(0);
        Check.equal(EMOJI, event.getString("text"));
        Check.equal("java.lang.Integer", event.getClass("type").getName());
    }

    static class Deep extends Event { Class<?> type; }

    /** Commits at the least depth that allows it. */
    static void commitAtTheBrink(Deep event) {
        try {
            commitAtTheBrink(event);
        } catch (StackOverflowError full) {
            event.commit();
        }
    }

    static void testAPackageIsNotGuessedOnAFullStack() throws Exception {
        Check.skipIf(Check.JDK < 21, "the front end may take no more from a thread that overflowed");
        Deep event = new Deep();
        List<RecordedEvent> events = Recordings.record(Deep.class, recording -> {
            recording.enable(Deep.class).withoutStackTrace();
            event.type = Deep.class;
            event.commit();
            event.type = java.util.BitSet[][].class;
            commitAtTheBrink(event);
        });
        RecordedEvent last = events.get(events.size() - 1);
        Check.equal("[[Ljava.util.BitSet;", last.getClass("type").getName());
        Check.that(last.getValue("type.package") == null || last.getBoolean("type.package.exported"), last);
    }
}
