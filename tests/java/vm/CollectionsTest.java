import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import jdk.jfr.EventType;
import jdk.jfr.FlightRecorder;
import jdk.jfr.consumer.RecordedEvent;

/** The GC events, under whichever collector the VM has. */
public class CollectionsTest {
    static final long MB = 1 << 20;
    static Object kept;
    static long usedAfter, committedAfter;

    static final List<String> TYPES = List.of("GarbageCollection", "GCHeapSummary", "GCPhasePause",
                                              "YoungGarbageCollection", "OldGarbageCollection");

    /** Of the young and the full collections, by the name of the young collector's bean. */
    static final Map<String, List<String>> NAMES =
        Map.of("G1 Young Generation", List.of("G1New", "G1Full"), "Copy", List.of("DefNew", "SerialOld"),
               "PS Scavenge", List.of("ParallelScavenge", "ParallelOld"));

    /** Null for a concurrent collector. */
    static final GarbageCollectorMXBean YOUNG = ManagementFactory.getGarbageCollectorMXBeans()
                                                    .stream()
                                                    .filter(bean -> NAMES.containsKey(bean.getName()))
                                                    .findAny()
                                                    .orElse(null);

    static RecordedEvent with(VmEvents events, String type, int id, String when) {
        return events.of(type)
            .stream()
            .filter(e -> e.getInt("gcId") == id && (when == null || when.equals(e.getString("when"))))
            .findAny()
            .orElseThrow(() -> new AssertionError("no " + type + " for " + id));
    }

    static void testAnExplicitCollectionHasItsNameCauseAndSizes() throws Exception {
        VmEvents events = new VmEvents(TYPES, recording -> {
            kept = new byte[40 * (int) MB];
            System.gc();
            kept = null;
            System.gc();
            committedAfter = Runtime.getRuntime().totalMemory();
            usedAfter = committedAfter - Runtime.getRuntime().freeMemory();
        });
        List<RecordedEvent> collections = events.of("GarbageCollection");
        collections.removeIf(event -> !"System.gc()".equals(event.getString("cause")));
        Check.that(collections.size() >= 2, events.of("GarbageCollection"));
        RecordedEvent last = collections.get(collections.size() - 1);
        int id = last.getInt("gcId");
        RecordedEvent before = with(events, "GCHeapSummary", id, "Before GC"),
                      after = with(events, "GCHeapSummary", id, "After GC");
        Check.that(last.getString("name") != null && !last.getDuration().isZero(), last);
        VmEvents.near(last.getDuration().toNanos(), last.getDuration("longestPause").toNanos(), 2,
                      "the pause");
        Check.equal(last.getDuration(), with(events, "GCPhasePause", id, null).getDuration());
        Check.that(after.getLong("heapUsed") > 0 &&
                       after.getLong("heapUsed") <= after.getLong("heapSpace.committedSize"),
                   after);
        if (YOUNG == null)
            return;
        Check.equal(NAMES.get(YOUNG.getName()).get(1), last.getString("name"));
        with(events, "OldGarbageCollection", id, null);
        VmEvents.near(40 * MB, before.getLong("heapUsed") - after.getLong("heapUsed"), 10 * MB,
                      "what was freed");
        VmEvents.near(usedAfter, after.getLong("heapUsed"), 10 * MB, "what is left");
        VmEvents.near(committedAfter, after.getLong("heapSpace.committedSize"), committedAfter / 4.0,
                      "the heap");
    }

    static void testEveryYoungCollectionIsTold() throws Exception {
        Check.skipIf(YOUNG == null, "no young collections");
        VmEvents events = new VmEvents(TYPES, recording -> {
            for (long end = YOUNG.getCollectionCount() + 3; YOUNG.getCollectionCount() < end;)
                kept = new byte[1 << 16];
        });
        List<RecordedEvent> found = events.of("YoungGarbageCollection");
        Check.that(found.size() >= 3, found);
        for (RecordedEvent event : found)
            Check.equal(NAMES.get(YOUNG.getName()).get(0),
                        with(events, "GarbageCollection", event.getInt("gcId"), null).getString("name"));
    }

    static void testTheManualListsEveryTypeOfThisVm() throws Exception {
        String page = Files.readString(Path.of(System.getProperty("test.source"), "docs/vm-events-own.md"));
        for (EventType type : FlightRecorder.getFlightRecorder().getEventTypes()) {
            String name = type.getName().substring("jdk.".length());
            Check.that(type.getId() >= 500 || page.contains("`" + name + "`"), name);
        }
    }

    static void testAThresholdLeavesPausesOut() throws Exception {
        Check.equal(List.of(), new VmEvents(List.of("GarbageCollection#threshold=1 h"), r -> System.gc())
                                   .of("GarbageCollection"));
    }
}
