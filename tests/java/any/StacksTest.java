import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import jdk.jfr.Event;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;

/** Stack traces equal the VM's own. This runs once for each stack walker. */
class StacksTest {
    static final boolean KNOWS_FRAME_TYPES =
        !Check.ZERO && !"jvmti".equals(System.getProperty("test.walker"));

    /** Carries the stack that the VM itself reports for the line that commits it. */
    static class Traced extends Event {
        String expected;

        Traced at(Throwable here) {
            StringBuilder text = new StringBuilder();
            for (StackTraceElement frame : here.getStackTrace()) {
                int line = frame.isNativeMethod() ? -1 : frame.getLineNumber();
                text.append(frame.getClassName())
                    .append('.')
                    .append(frame.getMethodName())
                    .append(':')
                    .append(line)
                    .append(' ');
            }
            expected = text.toString().strip();
            return this;
        }
    }

    static class Bare extends Event {}

    static void emit() {
        new Traced().at(new Throwable()).commit();
    }

    static void checkAll(int count, List<RecordedEvent> events) {
        Check.equal(count, events.size());
        for (RecordedEvent event : events) {
            Check.that(!event.getStackTrace().isTruncated(), event);
            Check.equal(event.getString("expected"), event.getStackTrace()
                                                         .getFrames()
                                                         .stream()
                                                         .filter(frame -> !frame.getMethod().isHidden())
                                                         .map(Recordings::describe)
                                                         .collect(Collectors.joining(" ")));
        }
    }

    static class Initialiser {
        static {
            emit();
        }
    }

    @SuppressWarnings("removal")
    static void testThroughEveryKindOfCall() throws Exception {
        checkAll(6, Recordings.record(Traced.class, recording -> {
            emit();
            ((Runnable) StacksTest::emit).run();
            StacksTest.class.getDeclaredMethod("emit").invoke(null);
            Class.forName("StacksTest$Initialiser");
            AccessController.doPrivileged((PrivilegedAction<Void>) () -> {
                emit();
                return null;
            });
            try {
                MethodHandles.lookup()
                    .findStatic(StacksTest.class, "emit", MethodType.methodType(void.class))
                    .invokeExact();
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        }));
    }

    static void descend(int depth) {
        if (depth > 0)
            descend(depth - 1);
        else
            new Bare().commit();
    }

    static void testTruncationAtExactlyTheDepth() throws Exception {
        List<RecordedEvent> events = Recordings.record(Bare.class, recording -> {
            for (int depth = 0; depth < 100; depth++)
                descend(depth);
        });
        int base = events.get(0).getStackTrace().getFrames().size();
        for (int depth = 0; depth < 100; depth++) {
            Check.equal(Math.min(64, base + depth), Recordings.frames(events.get(depth)).size());
            Check.equal(base + depth > 64, events.get(depth).getStackTrace().isTruncated());
        }
    }

    interface Shape {
        void visit(int round);
    }

    static class First implements Shape {
        @Override
        public void visit(int round) {
            if (round % 2 == 0)
                emit();
            else
                emit();
        }
    }

    /** Loading this invalidates the compiled code below it, whose frames then await deoptimisation. */
    static class Second extends First {
        @Override
        public void visit(int round) {
            emit();
        }
    }

    static void step(First shape, int round, boolean invalidate) throws Exception {
        shape.visit(round);
        outOfLine(invalidate);
    }

    static void outOfLine(boolean invalidate) throws Exception {
        StacksTest.class.getDeclaredMethod("maybeInvalidate", boolean.class).invoke(null, invalidate);
    }

    static void maybeInvalidate(boolean invalidate) throws Exception {
        if (invalidate) {
            Class.forName("StacksTest$Second");
            emit();
        }
    }

    static void testCompiledInlinedAndDeoptimised() throws Exception {
        int rounds = Check.ZERO ? 300 : 30_000;
        List<RecordedEvent> events = Recordings.record(Traced.class, recording -> {
            for (int round = 0; round < rounds; round++)
                step(new First(), round, round == rounds - 100);
        });
        checkAll(rounds + 1, events);

        Set<String> types = new HashSet<>();
        for (RecordedEvent event : events)
            event.getStackTrace().getFrames().stream().map(RecordedFrame::getType).forEach(types::add);
        types.remove("Native");
        Check.equal(KNOWS_FRAME_TYPES ? Set.of("Interpreted", "JIT compiled", "Inlined")
                                      : Set.of(Check.ZERO ? "Interpreted" : "Unknown"),
                    types);
    }

    static void inlineOften(int depth) {
        if (depth > 0)
            inlineOnce(depth - 1);
        else
            new Bare().commit();
    }

    static void inlineOnce(int depth) {
        inlineOften(depth);
    }

    /** The walker's physical frames reach an interpreted caller that is far below the recorded depth. */
    static void testDeepAndInlinedStaysWithTheFastWalker() throws Exception {
        List<RecordedEvent> events = Recordings.record(Bare.class, recording -> {
            for (int round = 0; round < (KNOWS_FRAME_TYPES ? 20_000 : 1); round++)
                inlineOften(45);
            new Runnable() {
                @Override
                public void run() {
                    inlineOften(45);
                }
            }.run();
        });
        String type = events.get(events.size() - 1).getStackTrace().getFrames().get(0).getType();
        Check.equal(!KNOWS_FRAME_TYPES && !Check.ZERO, type.equals("Unknown"));
    }

    /** Each copy's methods get the addresses of the one before, and must not be taken for them. */
    static void testFramesOfClassesSinceUnloaded() throws Exception {
        List<String> loaders = new ArrayList<>();
        List<RecordedEvent> events = Recordings.read(Recordings.recordToFile(recording -> {
            for (int copy = 0; copy < 8; copy++) {
                loaders.add("copy" + copy);
                PrivateLoader.awaitUnloading(PrivateLoader.runOnce("copy" + copy, "Plugin"));
            }
        }),
                                                     "Plugin$Own");
        Check.equal(loaders.size(), events.size());
        for (int copy = 0; copy < loaders.size(); copy++) {
            RecordedFrame top = events.get(copy).getStackTrace().getFrames().get(0);
            Check.equal("Plugin.run:9", Recordings.describe(top));
            Check.equal(Check.JDK > 8 ? loaders.get(copy) : null,
                        top.getMethod().getType().getClassLoader().getName());
        }
    }

    static int framesToUnwind;

    static int overflow(int depth) {
        try {
            return overflow(depth + 1);
        } catch (StackOverflowError e) {
            if (framesToUnwind-- > 0)
                throw e;
            new Bare().commit();
            return depth;
        }
    }

    static boolean recordsAtTheEnd(int framesShort) throws Exception {
        framesToUnwind = framesShort;
        List<RecordedEvent> events = Recordings.record(Bare.class, recording -> {
            descend(0);
            Thread thread = new Thread(null, () -> {
                descend(0);
                overflow(0);
            }, "deep", 512 << 10);
            thread.start();
            thread.join();
        });
        events.sort(Comparator.comparing(event -> event.getLong("startTime")));
        for (RecordedEvent event : events.subList(0, 2))
            Check.contains(Recordings.frames(event).get(0), "StacksTest.descend:");
        for (RecordedEvent event : events.subList(2, events.size())) {
            Check.equal("deep", event.getThread().getJavaName());
            Check.equal(Collections.nCopies(64, "overflow"), VmEvents.methods(event));
            Check.that(event.getStackTrace().isTruncated(), event);
        }
        return events.size() > 2;
    }

    /**
     * The error may strike inside commit(), any number of times, before one gets through. If it strikes the
     * front end's own cleaning up, that takes no more events from the thread, so another tries, further from
     * the end.
     */
    static void testAtTheEndOfTheStack() throws Exception {
        for (int framesShort = 0; !recordsAtTheEnd(framesShort); framesShort += 1 + framesShort / 2)
            Check.that(framesShort < 1000, "no event from the end of the stack");
    }
}
