import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import jdk.jfr.consumer.RecordingFile;

/**
 * Kills, crashes and starves victims. -Dtest.rounds=N makes it a long run, and -Dtest.settings=profile adds
 * the VM's events.
 */
final class BlackBoxTest {
    static final int ROUNDS = Integer.getInteger("test.rounds", 1);

    private static final Random RANDOM = new Random(1);
    private static final int ABORTED = 128 + 6;

    private static String agent(String options) throws Exception {
        Path settings = Recordings.scratch("empty.jfc").toAbsolutePath();
        Files.writeString(settings, "<configuration version=\"2.0\" label=\"Only the test's events\"/>");
        return Child.agent("start,settings=" + System.getProperty("test.settings", settings.toString()) +
                           "," + options);
    }

    private static void print(Path file) throws Exception {
        Path jfr = Path.of(System.getProperty("java.home"), "bin", "jfr");
        if (Files.exists(jfr)) // 11.0.1 has none
            Check.equal(
                0, new ProcessBuilder(jfr.toString(), "-J-XX:TieredStopAtLevel=1", "print", file.toString())
                       .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                       .start()
                       .waitFor());
    }

    private static void killAndRecover(Run victim, boolean isWhole, boolean prints) throws Exception {
        try (Run run = victim) {
            run.await((isWhole ? 2 : 1000) + RANDOM.nextInt(ROUNDS > 1 ? 6000 : 1000)).kill();
            Check.contains(run.recover("box", 0), "process " + run.process.pid() + " left");
            run.read("recovered.jfr").expect(run.committed(), isWhole);
            if (prints || ROUNDS > 1)
                print(run.directory.resolve("recovered.jfr"));
        }
    }

    static void testKillOfC() throws Exception {
        String options = "blackbox=box,repository=chunks,overflow=block,threadbuffersize=512";
        for (int round = 0; round < ROUNDS; round++) {
            killAndRecover(Run.ofC(options, "disk=true", "rotate"), true, true);
            boolean isRoomy = round % 2 == 0;
            killAndRecover(Run.ofC(options + (isRoomy ? "" : ",memorysize=64k"), "disk=false", "none"),
                           isRoomy, false);
        }
    }

    static void testKillOnDisk() throws Exception {
        for (int round = 0; round < ROUNDS; round++)
            killAndRecover(Run.ofJava("rotate", 1000, agent("blackbox=box,overflow=block")), true, false);
    }

    static void testKillInMemory() throws Exception {
        for (int round = 0; round < ROUNDS; round++) {
            boolean isRoomy = round % 2 == 0;
            String size = isRoomy ? "" : ",globalbuffersize=16k,numglobalbuffers=4";
            killAndRecover(Run.ofJava("none", 500, agent("blackbox=box,disk=false" + size)), isRoomy, false);
        }
    }

    static void testHalt() throws Exception {
        try (Run run = Run.ofJava("none", 500, agent("blackbox=box,disk=false")).await(500)) {
            long[] committed = run.committed();
            Check.equal(0, run.tell("h"));
            run.recover("box", 0);
            run.read("recovered.jfr").expect(committed, true);
        }
    }

    private static void crash(String order, int status, String churn, String... flags) throws Exception {
        for (int round = 0; round < ROUNDS; round++) {
            try (Run run = Run.ofJava(churn, 1000, flags).await(300 + RANDOM.nextInt(300))) {
                long[] committed = run.committed();
                if (order.isEmpty())
                    run.signal("ABRT");
                Check.equal(status, order.isEmpty() ? run.process.waitFor() : run.tell(order));
                String name = "hs_err_pid" + run.process.pid();
                Check.that(order.isEmpty() || Files.size(run.directory.resolve(name + ".log")) > 1000,
                           "no report");
                Check.contains(run.output(), "its flight recording is in " + name + ".jfr");
                Check.that(!run.output().contains("handler"), run.output()); // as -Xcheck:jni would complain
                run.read(name + ".jfr").expect(committed, true);
            }
        }
    }

    static void testCrashInNativeCode() throws Exception {
        crash("s", ABORTED, "rotate", agent("overflow=block"), "-Xcheck:jni");
    }

    static void testCrashWithoutCore() throws Exception {
        crash("s", 1, "none", agent("disk=false"), "-XX:-CreateCoredumpOnCrash");
    }

    static void testCrashOnOutOfMemory() throws Exception {
        crash("o", ABORTED, "none", agent("overflow=block"), "-XX:+CrashOnOutOfMemoryError");
    }

    static void testAbort() throws Exception {
        crash("", ABORTED, "none", agent("disk=false"));
    }

    private static List<String> embeddersLines(Run run) throws Exception {
        return run.output().lines().filter(line -> line.endsWith(" the dump")).collect(Collectors.toList());
    }

    /** We take the hook only where no signal will come, and the embedder's own run in either case. */
    static void testTheAbortHook() throws Exception {
        for (boolean hasCore : List.of(true, false)) {
            String flag = "-XX:" + (hasCore ? "+" : "-") + "CreateCoredumpOnCrash";
            try (Run run = Run.ofEmbedder(agent("disk=false"), flag).await(300)) {
                long[] committed = run.committed();
                Check.equal(hasCore ? ABORTED : 1, run.tell("s"));
                Check.equal(hasCore ? List.of("hook before the dump", "signal after the dump")
                                    : List.of("hook after the dump"),
                            embeddersLines(run));
                run.read("hs_err_pid" + run.process.pid() + ".jfr").expect(committed, true);
            }
        }
    }

    static void testEachAbortThatIsSurvivedGetsADump() throws Exception {
        try (Run run = Run.ofEmbedder(agent("disk=false"))) {
            String name = "hs_err_pid" + run.process.pid() + ".jfr";
            for (int count = 1; count <= 2; count++) {
                long[] committed = run.await(300).committed();
                List<String> expected = Collections.nCopies(count, "signal after the dump");
                run.signal("ABRT");
                Check.eventually("the embedder's handler",
                                 () -> embeddersLines(run.await(1)).size() == expected.size());
                Check.equal(expected, embeddersLines(run));
                run.read(name).expect(committed, true);
                Files.delete(run.directory.resolve(name));
            }
            Check.equal(0, run.tell(""));
        }
    }

    static void testASmallSignalStackIsNotOverrun() throws Exception {
        try (Run run = Run.ofEmbedder(agent("disk=false"), "-Dsmall.stack").await(300)) {
            run.signal("ABRT");
            Check.eventually("the embedder's handler", () -> !embeddersLines(run.await(1)).isEmpty());
            Check.equal(0, run.tell(""));
        }
    }

    static void testAnAbortThatIsRaisedAgainIsACrash() throws Exception {
        try (Run run = Run.ofEmbedder(agent("blackbox=box"), "-Draise.again").await(300)) {
            run.signal("ABRT");
            Check.equal(ABORTED, run.process.waitFor());
            String lives = new Child(List.of(System.getProperty("test.jfrc"), "boxes",
                                             run.directory.resolve("box").toString()))
                               .finish(0);
            Check.that(lives.contains("crashed (SIGABRT)"), lives);
        }
    }

    static void testExitWaitsForAnAbort() throws Exception {
        try (Run run = Run.ofEmbedder(agent("disk=false"), "-Dexit.meanwhile").await(300)) {
            long[] committed = run.committed();
            run.signal("ABRT");
            Check.equal(ABORTED, run.process.waitFor());
            run.read("hs_err_pid" + run.process.pid() + ".jfr").expect(committed, true);
        }
    }

    static void testAnAbortInSigsuspendKills() throws Exception {
        try (Run run = Run.ofEmbedder(agent("disk=false"), "-Dsuspend").await(300)) {
            run.signal("ABRT");
            Check.equal(ABORTED, run.process.waitFor());
        }
    }

    /** The front end makes a file before it knows whether it can fill it, so one may stay empty. */
    static void testExit() throws Exception {
        for (int round = 0; round < ROUNDS; round++) {
            String options = "blackbox=box,overflow=block,filename=out.jfr";
            try (Run run = Run.ofJava(round % 2 == 0 ? "dump" : "stop", 2000, agent(options))) {
                long[] committed = run.await(300 + RANDOM.nextInt(600)).committed();
                Check.equal(0, run.tell(""));
                run.read("out.jfr").expect(committed, true);
                List<Path> left = Check.list(run.directory.resolve("box"));
                Check.that(left.size() == 1 && left.get(0).toString().endsWith(".life"), left);
                for (Path file : Check.list(run.directory)) {
                    if (file.toString().endsWith(".jfr") && Files.size(file) > 0)
                        run.read(file.getFileName().toString());
                }
            }
        }
    }

    private static Path repository(Run run) throws Exception {
        return Check.list(run.directory.resolve("chunks")).get(0);
    }

    /** Those that the recorder has opened, and not only the front end made. */
    private static long chunkCount(Run run) throws Exception {
        return Check.list(repository(run)).stream().filter(chunk -> chunk.toFile().length() > 0).count();
    }

    /** Until the message has come; then it lifts the fault, and waits for the next chunk. */
    private static void suffer(Run run, String message, AutoCloseable fault) throws Exception {
        try {
            Check.eventually(message, () -> run.await(1).output().contains(message));
        } catch (AssertionError e) {
            throw new AssertionError(run.output(), e);
        }
        run.await(3000);
        fault.close();
        long chunks = chunkCount(run);
        Check.eventually("a new chunk", () -> chunkCount(run.await(1)) > chunks);
        Check.equal(2, run.output().split(message, -1).length);
    }

    static void testFaults() throws Exception {
        String options = "repository=chunks,filename=out.jfr,maxchunksize=1m,overflow=block";
        try (Run run = Run.ofJava("none", 500, agent(options)).await(2100)) {
            run.limit("--fsize=10000:");
            suffer(run, "File too large", () -> run.limit("--fsize=unlimited:"));
            run.limit("--nofile=3:");
            suffer(run, "Too many open files", () -> run.limit("--nofile=1000:"));
            repository(run).toFile().setWritable(false);
            suffer(run, "Permission denied", () -> repository(run).toFile().setWritable(true));

            long[] committed = run.committed();
            Check.equal(0, run.tell(""));
            Run.Content content = run.read("out.jfr");
            Check.that(content.lostBytes > 0 && content.numbers[0].length() >= committed[0], run.output());
            Check.that(content.numbers[0].cardinality() < content.numbers[0].length(), "there is no gap");
        }
    }

    static void testDeletedRepository() throws Exception {
        String options = "repository=chunks,filename=out.jfr,maxchunksize=1m,overflow=block,blackbox=box";
        try (Run run = Run.ofJava("none", 500, agent(options))) {
            Check.eventually("a moment between rotations", () -> {
                run.await(1).stop();
                List<Path> chunks = Check.list(repository(run));
                long newestBytes = chunks.stream()
                                       .map(Path::toFile)
                                       .max(Comparator.comparing(File::lastModified))
                                       .get()
                                       .length();
                boolean isGood =
                    chunks.size() > 1 && chunkCount(run) == chunks.size() && newestBytes < 1 << 19;
                if (isGood)
                    Run.delete(run.directory.resolve("chunks"));
                run.signal("CONT");
                return isGood;
            });
            suffer(run, "was deleted", () -> {});
            long[] committed = run.committed();
            if (Check.JDK <= 11) { // whose front end cannot write a recording that lacks a chunk
                run.await(1).kill();
                run.recover("box", 0);
            } else {
                Check.equal(0, run.tell(""));
            }
            run.read(Check.JDK <= 11 ? "recovered.jfr" : "out.jfr").expect(committed, false);
        }
    }

    /** HotSpot's own recorder, killed after its first rotation. What it had not written is gone. */
    static void testHotSpotsRepository() throws Exception {
        try (Run run =
                 Run.ofJava("none", 200, "-XX:StartFlightRecording",
                            "-XX:FlightRecorderOptions=repository=chunks,maxchunksize=1m,memorysize=1m")) {
            Check.eventually("an unfinished second chunk",
                             ()
                                 -> Check.list(repository(run.await(1)))
                                            .stream()
                                            .filter(chunk -> chunk.toFile().length() > 200_000)
                                            .count() > 1);
            run.kill();
            Check.contains(run.recover("chunks", 0), "is repaired");
            int count = 0;
            try (RecordingFile file = new RecordingFile(run.directory.resolve("recovered.jfr"))) {
                while (file.hasMoreEvents())
                    count += file.readEvent().getEventType().getName().equals("test.Plain") ? 1 : 0;
            }
            Check.that(count > 10_000, count);
        }
    }
}
