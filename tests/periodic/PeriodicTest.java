import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.ThreadMXBean;
import com.sun.management.VMOption;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;

/** The periodic events, against what java.lang.management and /proc say. CMakeLists.txt plants the values. */
class PeriodicTest {
    static final List<String> FLAG_TYPES =
        List.of("Boolean", "Int", "UnsignedInt", "Long", "UnsignedLong", "Double", "String");
    static final String OTHER_TYPES =
        "JVMInformation OSInformation CPUInformation CPUTimeStampCounter PhysicalMemory SwapSpace ResidentSetSize "
        + "InitialSystemProperty InitialEnvironmentVariable NativeLibrary ThreadDump JavaThreadStatistics "
        + "ThreadAllocationStatistics ClassLoadingStatistics GCConfiguration GCHeapConfiguration";
    static final String COMMAND = "PeriodicTest --api-key *** input.txt";
    static final int CROWD = 70; // more than a native method has local references for
    static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    static final HotSpotDiagnosticMXBean VM =
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);

    static final Map<String, List<RecordedEvent>> events = new HashMap<>();
    static Path file;
    static Thread parked;
    static long classesBefore, classesAfter;
    static volatile Object sink;

    public static void main(String[] args) throws Throwable {
        for (int i = 0; i < CROWD; i++)
            parked = startAndPark("crowd \u00e9\ud83d\ude00 " + i, () -> sink = new byte[100_000]);
        VM.setVMOption("HeapDumpPath", "elsewhere");
        try (Recording recording = new Recording()) {
            for (String type : OTHER_TYPES.split(" "))
                recording.enable("jdk." + type).with("period", "endChunk");
            for (String type : FLAG_TYPES)
                recording.enable("jdk." + type + "Flag").with("period", "endChunk");
            recording.enable("jdk.SystemProcess").with("period", "endChunk");
            recording.start();
            classesBefore = ManagementFactory.getClassLoadingMXBean().getTotalLoadedClassCount();
            recording.stop();
            classesAfter = ManagementFactory.getClassLoadingMXBean().getTotalLoadedClassCount();
            file = Recordings.dump(recording);
        }
        Recordings.forEach(file, event -> all(event.getEventType().getName().substring(4)).add(event));
        Check.main(
            (Check.VM_EVENTS.equals("own") ? "PeriodicTest" : "PeriodicTest " + WITH_ANY_SOURCE).split(" "));
    }

    /** The others are about how we get the values that HotSpot's recorder has by itself. */
    static final String WITH_ANY_SOURCE =
        "testJvmInformation testPropertiesAndEnvironment testNoSecretIsInTheFile testTheSecretsOptionArrives testLibraries";

    static Thread startAndPark(String name, Runnable work) throws Exception {
        CountDownLatch done = new CountDownLatch(1);
        Thread thread = new Thread(() -> {
            work.run();
            done.countDown();
            while (true)
                LockSupport.park();
        }, name);
        thread.setDaemon(true);
        thread.start();
        done.await();
        return thread;
    }

    static List<RecordedEvent> all(String type) {
        return events.computeIfAbsent(type, unused -> new ArrayList<>());
    }

    static RecordedEvent one(String type) {
        Check.equal(1, all(type).size());
        return all(type).get(0);
    }

    static Map<String, String> pairs(List<RecordedEvent> list) {
        Map<String, String> pairs = new HashMap<>();
        list.forEach(event -> pairs.put(event.getString("key"), event.getString("value")));
        return pairs;
    }

    static void between(double low, double value, double high, Object what) {
        Check.that(low <= value && value <= high,
                   value + " is not from " + low + " to " + high + ": " + what);
    }

    static String read(String path) throws Exception {
        return Files.readString(Path.of(path), StandardCharsets.ISO_8859_1);
    }

    static long kibLine(String path, String name) throws Exception {
        return 1024 * Long.parseLong(read(path).replaceAll("(?s).*" + name + ":\\s*(\\d+).*", "$1"));
    }

    static void testJvmInformation() {
        var runtime = ManagementFactory.getRuntimeMXBean();
        RecordedEvent event = one("JVMInformation");
        Check.equal(runtime.getVmName(), event.getString("jvmName"));
        Check.contains(event.getString("jvmVersion"), runtime.getVmVersion());
        Check.equal(String.join(" ", runtime.getInputArguments()).replaceAll("hush\\d( -hush\\d)?", "***"),
                    event.getString("jvmArguments"));
        Check.equal(null, event.getString("jvmFlags"));
        Check.equal(COMMAND, event.getString("javaArguments"));
        Check.equal(runtime.getStartTime(), event.getInstant("jvmStartTime").toEpochMilli());
        Check.that(!event.hasField("pid") || event.getLong("pid") == runtime.getPid(), event);
    }

    static void testPropertiesAndEnvironment() {
        Map<String, String> properties = pairs(all("InitialSystemProperty"));
        Check.equal("scott", properties.get("db.user"));
        Check.equal("***", properties.get("db.password"));
        Check.equal(COMMAND, properties.get("sun.java.command"));
        Check.equal(System.getProperty("java.home"), properties.get("java.home"));

        Map<String, String> expected = new HashMap<>(System.getenv());
        expected.replaceAll((key, value) -> value.replaceAll("hush\\d", "***"));
        Check.equal("dark blue", expected.get("COLOUR"));
        Check.equal(expected, pairs(all("InitialEnvironmentVariable")));
    }

    static void testNoSecretIsInTheFile() throws Exception {
        Check.that(!read(file.toString()).contains("hush"), "a secret was written");
    }

    /** The option's own rules do not depend on the JDK. */
    static void testTheSecretsOptionArrives() throws Exception {
        if (Check.JDK != 17 || Check.ZERO)
            return;
        try (Child child = Child.java(Child.agent("start,filename=x.jfr,secrets=colour"), "-version")) {
            child.finish(0);
            Map<String, String> environment =
                pairs(Recordings.read(child.directory().resolve("x.jfr"), "jdk.InitialEnvironmentVariable"));
            Check.equal("***", environment.get("COLOUR"));
            Check.equal("hush1", environment.get("API_TOKEN"));
        }
        Check.contains(Child.java(Child.agent("secrets=on"), "-version").finish(1), "'secrets' needs");
    }

    static void testFlags() {
        Map<String, String> origins =
            Map.of("Default", "DEFAULT", "Command line", "VM_CREATION", "Management", "MANAGEMENT",
                   "Ergonomic", "ERGONOMIC", "Environment variable", "ENVIRON_VAR");
        Map<String, String> seen = new HashMap<>();
        for (String type : FLAG_TYPES) {
            int compared = 0;
            for (RecordedEvent event : all(type + "Flag")) {
                String name = event.getString("name"), origin = event.getString("origin");
                Object value = event.getValue("value");
                seen.put(name, type + " " + value + " " + origin);
                VMOption option;
                try {
                    option = VM.getVMOption(name);
                } catch (IllegalArgumentException constantInThisBuild) {
                    continue;
                }
                if (type.equals("UnsignedInt"))
                    value = event.getLong("value");
                Check.equal(name + option.getValue().replace("hush3", "***"),
                            name + (value == null ? "" : value));
                Check.equal(name + option.getOrigin(), name + origins.get(origin));
                compared++;
            }
            Check.that(compared > 0 || Check.JDK == 8 && type.endsWith("Int"),
                       type); // which has no such flags
        }
        Check.that(seen.size() > 400, seen.size());
        Check.equal("Boolean true Command line", seen.get("UseSerialGC"));
        Check.equal("String elsewhere Management", seen.get("HeapDumpPath"));
        Check.contains(seen.get("MaxJavaStackTraceDepth"), " 777 Environment variable");
        Check.that(!seen.containsKey("LogVMOutput") && !seen.containsKey("UseEpsilonGC"), "a locked flag");
    }

    static void testCollector() {
        RecordedEvent gc = one("GCConfiguration"), heap = one("GCHeapConfiguration");
        Check.equal("DefNew SerialOld", gc.getString("youngCollector") + " " + gc.getString("oldCollector"));
        Check.equal(Duration.ofMillis(123), gc.getDuration("pauseTarget"));
        Check.equal(VM.getVMOption("GCTimeRatio").getValue(), "" + gc.getLong("gcTimeRatio"));
        Check.equal(128L << 20, heap.getLong("maxSize"));
        Check.equal(8L, heap.getLong("objectAlignment"));
        Check.equal(VM.getVMOption("UseCompressedOops").getValue(),
                    "" + heap.getBoolean("usesCompressedOops"));
    }

    static void testMachine() throws Exception {
        Check.contains(one("OSInformation").getString("osVersion"),
                       "Linux " + System.getProperty("os.version"));
        RecordedEvent cpu = one("CPUInformation");
        String info = read("/proc/cpuinfo");
        Check.equal(info.lines().filter(line -> line.startsWith("processor")).count(),
                    cpu.getLong("hwThreads"));
        if (info.contains("physical id")) {
            Check.contains(info, ": " + cpu.getString("cpu") + "\n");
            Check.equal(info.lines().filter(line -> line.startsWith("physical id")).distinct().count(),
                        cpu.getLong("sockets"));
            between(cpu.getLong("sockets"), cpu.getLong("cores"), cpu.getLong("hwThreads"), cpu);
        }
        long frequency = java.nio.ByteBuffer.wrap(Files.readAllBytes(file)).getLong(56);
        Check.equal(frequency, one("CPUTimeStampCounter").getLong("fastTimeFrequency"));
    }

    static void testMemory() throws Exception {
        RecordedEvent memory = one("PhysicalMemory");
        between(1 << 20, memory.getLong("usedSize"), memory.getLong("totalSize"), memory);
        between(0, memory.getLong("totalSize"), kibLine("/proc/meminfo", "MemTotal"), memory);
        if (Check.JDK >= 21) {
            RecordedEvent resident = one("ResidentSetSize");
            between(10 << 20, resident.getLong("size"), resident.getLong("peak"), resident);
            between(0, resident.getLong("peak"), 1.1 * kibLine("/proc/self/status", "VmHWM"), resident);
        }
        if (Check.JDK >= 25)
            Check.equal(kibLine("/proc/meminfo", "SwapTotal"), one("SwapSpace").getLong("totalSize"));
    }

    static void testLibraries() throws Exception {
        /* HotSpot 11 has an event for each mapping. */
        List<RecordedEvent> parts = new java.util.ArrayList<>(all("NativeLibrary"));
        parts.removeIf(event -> !event.getString("name").endsWith("/libjvm.so"));
        parts.sort(java.util.Comparator.comparing(event -> event.getLong("baseAddress")));
        RecordedEvent jvm = parts.get(0), last = parts.get(parts.size() - 1);
        String[] ranges = read("/proc/self/maps")
                              .lines()
                              .filter(line -> line.endsWith("/libjvm.so"))
                              .toArray(String[] ::new);
        Check.equal(ranges[0].split("-")[0], Long.toHexString(jvm.getLong("baseAddress")));
        long fileEnd = Long.parseLong(ranges[ranges.length - 1].split("[- ]")[1], 16);
        between(fileEnd, last.getLong("topAddress"), fileEnd + (16 << 20), last);
    }

    static void testCounts() {
        between(classesBefore, one("ClassLoadingStatistics").getLong("loadedClassCount"), classesAfter,
                "classes");
        RecordedEvent threads = one("JavaThreadStatistics");
        between(CROWD, threads.getLong("daemonCount"), threads.getLong("activeCount") - 1, threads);
        between(threads.getLong("activeCount"), threads.getLong("peakCount"), THREADS.getPeakThreadCount(),
                threads);
        between(threads.getLong("peakCount"), threads.getLong("accumulatedCount"),
                THREADS.getTotalStartedThreadCount(), threads);
    }

    static void testThreadDumpAndAllocations() {
        String dump = one("ThreadDump").getString("result");
        Check.contains(dump, "\"" + parked.getName() + "\"");
        Check.contains(dump, "at PeriodicTest.main(");
        int crowd = 0;
        for (RecordedEvent event : all("ThreadAllocationStatistics")) {
            if (event.getThread("thread").getJavaName().startsWith("crowd")) {
                long id = event.getThread("thread").getJavaThreadId();
                between(100_000, event.getLong("allocated"), THREADS.getThreadAllocatedBytes(id), event);
                crowd++;
            }
        }
        Check.equal(CROWD, crowd);
    }

    static void testProcesses() {
        String pid = String.valueOf(ProcessHandle.current().pid());
        RecordedEvent self =
            all("SystemProcess").stream().filter(event -> event.getString("pid").equals(pid)).findAny().get();
        Check.that(self.getString("commandLine").endsWith(COMMAND), self);
    }

    static void testOtherTypesStaySilent() {
        Check.equal(List.of(), all("CPULoad"));
    }

    /** The kernel divides CPU time by its ticks, and all of those may come while it is asked for the time. */
    static void burn() {
        while (THREADS.getCurrentThreadCpuTime() < 200_000_000 || THREADS.getCurrentThreadUserTime() == 0) {
            for (int i = 0; i < 1000; i++)
                sink = new int[100];
        }
    }

    /** A load is CPU time over wall time, so it lies between what the outer and the inner bounds give. */
    static void testLoads() throws Exception {
        try (Recording recording = new Recording()) {
            recording.enable("jdk.CPULoad").with("period", "everyChunk");
            recording.enable("jdk.ThreadCPULoad").with("period", "everyChunk");
            long outerStart = System.nanoTime();
            recording.start();
            long[] innerStart = {0};
            Thread burner = startAndPark("burner", () -> {
                innerStart[0] = System.nanoTime();
                burn();
            });
            long inner = System.nanoTime() - innerStart[0];
            recording.stop();
            long outer = System.nanoTime() - outerStart + 10_000_000; // the kernel's tick
            Path loads = Recordings.dump(recording);

            double cpu = THREADS.getThreadCpuTime(burner.getId());
            List<RecordedEvent> threads = Recordings.read(loads, "jdk.ThreadCPULoad");
            threads.removeIf(event -> event.getThread().getJavaThreadId() != burner.getId());
            Check.equal(1, threads.size());
            double load = threads.get(0).getDouble("user") + threads.get(0).getDouble("system");
            between(0.95 * cpu / outer, load * Runtime.getRuntime().availableProcessors(), 1.05 * cpu / inner,
                    threads);
            Check.that(threads.get(0).getDouble("user") > 0, threads);

            List<RecordedEvent> process = Recordings.read(loads, "jdk.CPULoad");
            Check.equal(1, process.size());
            RecordedEvent event = process.get(0);
            double own = event.getDouble("jvmUser") + event.getDouble("jvmSystem");
            between(0.5 * cpu / outer / one("CPUInformation").getLong("hwThreads"), own, 1.001, event);
            between(own - 0.001, event.getDouble("machineTotal"), 1, event);
        }
    }
}
