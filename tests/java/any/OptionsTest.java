import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import jdk.jfr.consumer.RecordedEvent;

/** The agent's options take effect. */
class OptionsTest {
    static final int BATCH = Check.ZERO ? 100_000 : 200_000; // over a MiB

    static List<RecordedEvent> read(Child child, String file, String type) throws Exception {
        return Recordings.read(child.directory().resolve(file), type);
    }

    static Path settingsFile(String lineEnd) throws Exception {
        return Files.writeString(Recordings.scratch("my settings.jfc"),
                                 String.join(lineEnd, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>",
                                             "<configuration version=\"2.0\">", "<event name=\"app.Step\">",
                                             "<setting name=\"enabled\">true</setting>",
                                             "<setting name=\"stackTrace\">false</setting>", "</event>",
                                             "</configuration>", ""));
    }

    static void testStartWritesTheFileAtExit() throws Exception {
        Child child = Child.java(
            Child.agent("start,name=it's,filename=\"a,b.jfr\",settings=profile,maxage=2h,maxsize=3m,"
                        + "path-to-gc-roots=false,dumponexit,stackdepth=2,clock=monotonic"),
            "App", "commit=3");
        Check.equal("", child.finish(0));
        List<RecordedEvent> steps = read(child, "a,b.jfr", "app.Step");
        Check.equal(List.of(0, 1, 2), Recordings.column(steps, "number"));
        Check.equal(2, Recordings.frames(steps.get(0)).size());
        RecordedEvent active = read(child, "a,b.jfr", "jdk.ActiveRecording").get(0);
        Check.equal(List.of("it's", 7_200_000L, 3L << 20),
                    List.of(active.getString("name"), active.getLong("maxAge"), active.getLong("maxSize")));
        Check.that(read(child, "a,b.jfr", "jdk.ActiveSetting").size() > 100, "too few settings");
    }

    static void testASettingsFile() throws Exception {
        Child child =
            Child.java(Child.agent("start,filename=a.jfr,settings=default,settings=" + settingsFile("\r\n")),
                       "App", "commit=1");
        child.finish(0);
        Check.equal(null, read(child, "a.jfr", "app.Step").get(0).getStackTrace());
        Check.that(!read(child, "a.jfr", "jdk.ActiveSetting").isEmpty(), "the first settings were ignored");
    }

    static void testTheRepositoryOrMemory() throws Exception {
        for (boolean disk : List.of(true, false)) {
            Path repository = Recordings.scratch("repository");
            Child child =
                Child.java(Child.agent("start,filename=a.jfr,disk=" + disk + ",repository=" + repository),
                           "App", "commit=2", "await=now");
            child.awaitOutput("awaiting now");
            try (var files = Files.walk(repository.getParent())) {
                Check.equal(disk, files.anyMatch(Files::isRegularFile));
            }
            child.finish(0);
            Check.equal(2, read(child, "a.jfr", "app.Step").size());
        }
    }

    /** It has all the bytes that its first chunk's header speaks of. */
    static boolean isWhole(Path file) throws Exception {
        byte[] bytes = Files.exists(file) ? Files.readAllBytes(file) : new byte[0];
        return bytes.length >= 16 && ByteBuffer.wrap(bytes).getLong(8) <= bytes.length;
    }

    static void testDelayAndDuration() throws Exception {
        Instant launch = Instant.now();
        Child child =
            Child.java(Child.agent("start,filename=a.jfr,delay=1s,duration=1s"), "App", "await=now");
        Check.eventually("the dump", () -> isWhole(child.directory().resolve("a.jfr")));
        Check.that(Instant.now().isAfter(launch.plusSeconds(2)), "it ended early");
        child.finish(0);
        RecordedEvent active = read(child, "a.jfr", "jdk.ActiveRecording").get(0);
        Check.equal(1000L, active.getLong("recordingDuration"));
        Check.that(active.getStartTime().isAfter(launch.plusSeconds(1)), "it began early: " + active);
    }

    /** By the chunks' headers, since JDK 11 uses a name again. */
    static long newestStartNanos(Path repository) throws Exception {
        long newest = 0;
        for (Path chunk : Check.list(Check.list(repository).get(0))) {
            try (InputStream in = Files.newInputStream(chunk)) {
                byte[] header = in.readNBytes(40);
                newest = Math.max(newest, header.length == 40 ? ByteBuffer.wrap(header).getLong(32) : 0);
            } catch (NoSuchFileException goneMeanwhile) {
                return newestStartNanos(repository);
            }
        }
        return newest;
    }

    static void testChunksRotateAndTheOldestGo() throws Exception {
        Path repository = Recordings.scratch("repository");
        String options = "start,filename=a.jfr,maxchunksize=1m,maxsize=1m,repository=" + repository;
        // A second recording ends the chunk. Else the last event could be in a full one, which then goes too.
        Child child =
            Child.java(Child.agent(options + ",settings=" + settingsFile("\n")), "App", "await=0",
                       "commit=" + BATCH, "await=1", "commit=" + BATCH, "await=2", "begin", "commit=1");
        for (int batch = 0; batch < 2; batch++) {
            child.awaitOutput("awaiting " + batch);
            long before = newestStartNanos(repository);
            child.process.getOutputStream().write('\n');
            child.process.getOutputStream().flush();
            child.awaitOutput("awaiting " + (batch + 1));
            Check.eventually("a rotation", () -> newestStartNanos(repository) > before);
        }
        child.finish(0);
        List<Integer> numbers = Recordings.column(read(child, "a.jfr", "app.Step"), "number");
        Check.that(numbers.get(0) > 0, "the oldest chunk stayed");
        for (int i = 0; i < numbers.size(); i++)
            Check.equal(2 * BATCH + 1 - numbers.size() + i, numbers.get(i));
    }

    static void testTheGlobalBuffersBoundMemory() throws Exception {
        Child child =
            Child.java(Child.agent("start,filename=a.jfr,disk=false,numglobalbuffers=2,globalbuffersize=64k,"
                                   + "threadbuffersize=4k,settings=" + settingsFile("\n")),
                       "App", "commit=20000");
        child.finish(0);
        int kept = read(child, "a.jfr", "app.Step").size();
        Check.that(kept > 128 * 1024 / 22 && kept < 128 * 1024 / 11, kept + " events of 12 to 16 bytes");
    }

    static void testLog() throws Exception {
        String output = Child.java(Child.agent("start,log=info"), "App", "commit=1").finish(0);
        Check.contains(output, "[jfrcore][info] Started recording"); // the front end's
        Check.contains(output, "[jfrcore][info] stacks are walked through " +
                                   (Check.ZERO ? "JVMTI" : "gHotSpotVMStructs"));
        Check.contains(Child.java(Child.agent("filename=a.jfr"), "App").finish(0),
                       "no effect without 'start'");
    }
}
