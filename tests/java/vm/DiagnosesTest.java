import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedObject;

/**
 * Answers that must be right wherever the VM's events come from. -Dtest.collectors=G1,Z names the
 * collectors.
 */
public class DiagnosesTest {
    static final Map<Integer, byte[]> CACHE = new HashMap<>();
    static volatile Object sink;

    static long countPauses(List<String> log) {
        /* A pause is logged when it begins and when it ends, and only the second line has a time. */
        return log.stream().filter(line -> line.matches(".*GC\\(\\d+\\) ([YOyo]: )?Pause .*\\dms")).count();
    }

    static void testPausesMatchTheLog() throws Exception {
        Check.skipIf(Check.JDK == 8, "the log has another form");
        for (String collector : System.getProperty("test.collectors").split(",")) {
            Child app = Child.java("-XX:+UnlockExperimentalVMOptions", "-XX:+Use" + collector + "GC",
                                   "-Xmx96m", "-XX:InitiatingHeapOccupancyPercent=5",
                                   collector.equals("Z") ? "-Xlog:gc+phases=info:file=gc.log"
                                                         : "-Xlog:gc:file=gc.log",
                                   Child.agent("vmevents=" + Check.VM_EVENTS), "DiagnosesTest$Paused");
            String[] marks = app.finish(0).strip().split(" ");
            List<String> log = Files.readAllLines(app.directory().resolve("gc.log"));
            /* The log has the time since the start, and so tells which pauses were surely, or maybe,
             * recorded. */
            long least =
                countPauses(between(log, Double.parseDouble(marks[1]), Double.parseDouble(marks[2])));
            long most = countPauses(between(log, Double.parseDouble(marks[0]), Double.parseDouble(marks[3])));
            List<RecordedEvent> pauses = new VmEvents(app.directory().resolve("a.jfr")).of("GCPhasePause");
            Check.that(least > 3 && least <= pauses.size() && pauses.size() <= most,
                       collector + ": " + pauses.size() + " pauses, and the log has " + least + " to " +
                           most);
            if (collector.equals("G1"))
                Check.that(
                    String.join("", between(log, Double.parseDouble(marks[1]), Double.parseDouble(marks[2])))
                        .contains("Pause Remark"),
                    log);
        }
    }

    static List<String> between(List<String> log, double from, double to) {
        List<String> lines = new ArrayList<>(log);
        lines.removeIf(line -> {
            double seconds = Double.parseDouble(line.substring(1, line.indexOf('s')).replace(',', '.'));
            return seconds < from || seconds > to;
        });
        return lines;
    }

    /** Prints its age before and after the start of its recording, and likewise for the end. */
    static class Paused {
        static String age() {
            return java.lang.management.ManagementFactory.getRuntimeMXBean().getUptime() / 1000.0 + " ";
        }

        /** Lets a concurrent cycle end, so that no pause is near the marks. */
        static String ageAtRest() throws Exception {
            Thread.sleep(150);
            String age = age();
            Thread.sleep(150);
            return age;
        }

        public static void main(String[] args) throws Exception {
            String marks;
            try (jdk.jfr.Recording recording = new jdk.jfr.Recording()) {
                recording.enable("jdk.GCPhasePause");
                marks = ageAtRest();
                recording.start();
                marks += ageAtRest();
                do
                    Busy.main(new String[] {"end", "0"});
                while (Busy.KEPT.size() < 80 || !hasRemarked());
                marks += ageAtRest();
                recording.stop();
                marks += ageAtRest();
                recording.dump(java.nio.file.Path.of("a.jfr"));
            }
            System.out.print(marks);
        }

        static boolean hasRemarked() throws Exception {
            String log = Files.readString(java.nio.file.Path.of("gc.log"));
            return !log.contains("Using G1") || log.indexOf("Pause Remark", log.indexOf("System.gc()")) > 0;
        }
    }

    static void useTheCache(CountDownLatch filled, CountDownLatch done) {
        /* HotSpot takes the shortest path, and so would name a local variable that it found. */
        Map<Integer, byte[]> local = Check.VM_EVENTS.equals("own") ? CACHE : null;
        for (int i = 0; i < 300; i++) {
            CACHE.put(i, new byte[100_000]);
            sink = new byte[100_000]; // HotSpot 25 notices a collection only if a sampled object dies in it
        }
        filled.countDown();
        try {
            done.await();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        java.lang.ref.Reference.reachabilityFence(local);
    }

    static void testALeakIsBlamedOnItsFieldAndNotOnTheThreadThatUsesIt() throws Exception {
        Check.skipIf(Check.JDK == 8 && Check.VM_EVENTS.equals("own"), "its JVMTI has no allocation sampler");
        CountDownLatch filled = new CountDownLatch(1), done = new CountDownLatch(1);
        VmEvents events = new VmEvents(List.of("OldObjectSample#cutoff=infinity"), recording -> {
            new Thread(() -> useTheCache(filled, done)).start();
            filled.await();
            System.gc();
            System.gc();
        });
        done.countDown();
        CACHE.clear();
        List<String> fields = new ArrayList<>();
        for (RecordedEvent sample : events.in("useTheCache", "OldObjectSample")) {
            for (RecordedObject link = sample.getValue("object.referrer"); link != null;
                 link = link.getValue("object.referrer")) {
                if (link.getValue("field") != null)
                    fields.add(link.getString("field.name"));
            }
        }
        Check.that(fields.contains("table"), fields);
        Check.that(fields.contains("CACHE"), fields);
    }

    static void spin(long ms) {
        for (long end = System.nanoTime() + ms * 1_000_000, x = 1; System.nanoTime() < end; sink = x) {
            for (int i = 0; i < 100_000; i++)
                x = x * 31 + i;
        }
    }

    static void testAVirtualThreadsSamplesNameItOrAreLeftOut() throws Exception {
        Check.skipIf(Check.JDK < 21, "there are no virtual threads");
        Child app = Child.java(Child.agent("vmevents=" + Check.VM_EVENTS), "DiagnosesTest$Virtual");
        String output = app.finish(0);
        List<RecordedEvent> samples =
            new VmEvents(app.directory().resolve("a.jfr")).in("spin", "ExecutionSample");
        if (Check.VM_EVENTS.equals("own")) {
            Check.equal(List.of(), samples);
            Check.equal(
                "[jfrcore][warning] virtual threads and their carriers are not sampled: that needs vmevents=hotspot\n",
                output);
            return;
        }
        Check.that(!samples.isEmpty(), "no sample");
        for (RecordedEvent sample : samples) {
            Check.equal("roaming", sample.getThread("sampledThread").getJavaName());
            Check.that(VmEvents.methods(sample).contains("blockAndSpin"), sample);
        }
    }

    static class Virtual {
        static void blockAndSpin() {
            java.util.concurrent.locks.LockSupport.parkNanos(5_000_000);
            spin(800);
        }

        public static void main(String[] args) throws Exception {
            try (jdk.jfr.Recording recording = new jdk.jfr.Recording()) {
                recording.enable("jdk.ExecutionSample").withPeriod(java.time.Duration.ofMillis(1));
                recording.start();
                Object factory = Class.forName("java.lang.Thread$Builder")
                                     .getMethod("factory")
                                     .invoke(Thread.class.getMethod("ofVirtual").invoke(null));
                Thread thread =
                    ((java.util.concurrent.ThreadFactory) factory).newThread(Virtual::blockAndSpin);
                thread.setName("roaming");
                thread.start();
                thread.join();
                recording.dump(java.nio.file.Path.of("a.jfr"));
            }
        }
    }

    static void testALambdaIsInThePackageOfItsHost() throws Exception {
        Class<?> lambda = java.util.function.Function.identity().getClass();
        RecordedEvent event = Recordings
                                  .record(Typed.class,
                                          recording -> {
                                              Typed typed = new Typed();
                                              typed.type = lambda;
                                              typed.commit();
                                          })
                                  .get(0);
        Check.equal("java/util/function", event.getString("type.package.name"));
        if (Check.JDK >= 21)
            Check.equal(lambda.getName().replace('.', '/'),
                        event.getValue("type.name").toString().replace('.', '/'));
    }

    static class Typed extends jdk.jfr.Event { Class<?> type; }
}
