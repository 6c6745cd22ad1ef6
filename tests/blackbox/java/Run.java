import java.io.IOException;
import java.nio.LongBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedThread;

/** One run of a victim, in a directory of its own, and the JDK reader's judgement of what it leaves. */
final class Run implements AutoCloseable {
    final Path directory = Files.createTempDirectory("run");
    final Process process;
    private final LongBuffer ledger = Victim.mapLedger(directory);

    /** Root would write to a read-only directory, and a crash must leave no core. */
    private Run(List<String> command) throws Exception {
        List<String> all = new ArrayList<>(List.of("prlimit", "--core=0"));
        if (System.getProperty("user.name").equals("root"))
            all.addAll(List.of("setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"));
        all.addAll(command);
        process = new ProcessBuilder(all)
                      .directory(directory.toFile())
                      .redirectErrorStream(true)
                      .redirectOutput(directory.resolve("output").toFile())
                      .start();
    }

    static Run ofC(String options, String startOptions, String churn) throws Exception {
        return new Run(List.of(System.getProperty("test.victim"), options, startOptions, churn, "300"));
    }

    static Run ofJava(String churn, int pauseMicros, String... flags) throws Exception {
        List<String> command =
            new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java", "-cp",
                                    System.getProperty("java.class.path"), "-Djava.io.tmpdir=.", "-Xmx64m"));
        if (Check.ZERO)
            command.add(1, "-zero");
        if (BlackBoxTest.ROUNDS == 1) // a short run would spend most of its time compiling
            command.add("-XX:TieredStopAtLevel=1");
        command.addAll(List.of(flags));
        command.addAll(List.of("Victim", churn, Integer.toString(pauseMicros)));
        return new Run(command);
    }

    static Run ofEmbedder(String... flags) throws Exception {
        List<String> command = new ArrayList<>(List.of(
            System.getProperty("test.embedder"), System.getProperty("java.home") + "/lib/server/libjvm.so",
            "-XX:TieredStopAtLevel=1", "-Djava.class.path=" + System.getProperty("java.class.path"),
            "-Djava.io.tmpdir=.", "-Xmx64m"));
        command.addAll(List.of(flags));
        return new Run(command);
    }

    String output() throws Exception {
        return new String(Files.readAllBytes(directory.resolve("output")), "UTF-8");
    }

    long[] committed() {
        long[] counts = new long[Victim.WORKERS];
        ledger.duplicate().get(counts);
        return counts;
    }

    /** Until the first worker has committed that many more. */
    Run await(long count) throws Exception {
        for (long goal = ledger.get(0) + count; ledger.get(0) < goal; Thread.sleep(1))
            Check.that(process.isAlive(), process.isAlive() ? "" : "the victim has ended: " + output());
        return this;
    }

    /** Writes `order` to its input, closes that, and returns its exit status. */
    int tell(String order) throws Exception {
        process.getOutputStream().write(order.getBytes("UTF-8"));
        process.getOutputStream().close();
        return process.waitFor();
    }

    void kill() throws Exception {
        Check.equal(128 + 9, process.destroyForcibly().waitFor());
    }

    void signal(String name) throws Exception {
        new Child(List.of("sh", "-c", "kill -" + name + " " + process.pid())).finish(0);
    }

    /** Returns once all its threads stand still. */
    void stop() throws Exception {
        signal("STOP");
        for (Path task : Check.list(Path.of("/proc/" + process.pid() + "/task"))) {
            Check.eventually("a stop", () -> {
                try {
                    return Files.readString(task.resolve("status")).contains("State:\tT");
                } catch (IOException endedMeanwhile) {
                    return true;
                }
            });
        }
    }

    void limit(String limit) throws Exception {
        new Child(List.of("prlimit", "--pid", Long.toString(process.pid()), limit)).finish(0);
    }

    /** Into recovered.jfr. Returns what jfrc says. */
    String recover(String input, int status) throws Exception {
        return new Child(List.of(System.getProperty("test.jfrc"), "recover",
                                 directory.resolve(input).toString(), "-o",
                                 directory.resolve("recovered.jfr").toString()))
            .finish(status);
    }

    static final class Content {
        final BitSet[] numbers = {new BitSet(), new BitSet(), new BitSet()};
        long lostBytes;

        /** Each worker's events are one run, which reaches `least` and, if it must be whole, starts at 0. */
        void expect(long[] least, boolean isWhole) {
            int total = 0;
            for (int worker = 0; worker < Victim.WORKERS; worker++) {
                BitSet found = numbers[worker];
                int first = isWhole ? 0 : Math.max(found.nextSetBit(0), 0);
                Check.that(found.cardinality() == found.length() - first &&
                               (found.length() >= least[worker] || (!isWhole && found.isEmpty())),
                           "worker " + worker + " committed " + least[worker] + ", and there are " +
                               found.cardinality() + " from " + found.nextSetBit(0) + " to " +
                               found.length());
                total += found.cardinality();
            }
            Check.that(total > 0 && lostBytes == 0, total + " events, and " + lostBytes + " bytes lost");
        }

        private void add(RecordedEvent event) {
            String type = event.getEventType().getName();
            if (type.equals("jdk.DataLoss"))
                lostBytes += event.getLong("amount");
            if (!type.startsWith("test."))
                return;
            int worker = event.getInt("worker"), number = event.getInt("number");
            RecordedThread thread = event.getThread();
            Check.equal("worker-" + worker,
                        thread.getJavaName() != null ? thread.getJavaName() : thread.getOSName());
            Check.equal(Victim.text(worker, number), event.getString("text"));
            String method = number / Victim.TRACED_PERIOD % 2 == 0 ? "even" : "odd";
            Check.that(number % Victim.TRACED_PERIOD != 0 ||
                           event.getStackTrace().getFrames().stream().anyMatch(
                               frame -> frame.getMethod().getName().equals(method)),
                       event);
            Check.that(!numbers[worker].get(number), event);
            numbers[worker].set(number);
        }
    }

    /** Fails on an event that is wrong or repeated. */
    Content read(String name) throws Exception {
        Content content = new Content();
        Recordings.forEach(directory.resolve(name), content::add);
        return content;
    }

    static void delete(Path tree) throws Exception {
        try (Stream<Path> paths = Files.walk(tree)) {
            paths.sorted(Comparator.reverseOrder()).forEach(path -> path.toFile().delete());
        }
    }

    @Override
    public void close() throws Exception {
        process.destroyForcibly().waitFor();
        delete(directory);
    }
}
