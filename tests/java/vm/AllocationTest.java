import java.lang.ref.WeakReference;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedObject;

/** Allocation samples, and the old objects among them. */
public class AllocationTest {
    static final long MB = 1 << 20;
    static final int HEADER_BYTES = 16;
    static volatile Object sink;

    static void small(long bytes) {
        for (int size = Check.ZERO ? 4096 : 256; bytes > 0; bytes -= size)
            sink = new byte[size - HEADER_BYTES];
    }

    static void medium(long bytes) {
        for (; bytes > 0; bytes -= 128 << 10)
            sink = new int[32 << 10];
    }

    static void large(long bytes) {
        for (; bytes > 0; bytes -= 4 * MB)
            sink = new long[512 << 10];
    }

    static void allocate() {
        for (int i = 0; i < 10; i++) {
            small(60 * MB);
            medium(60 * MB);
            large(60 * MB);
        }
    }

    static double megabytes(List<RecordedEvent> events, String field) {
        return events.stream().mapToLong(event -> event.getLong(field)).sum() / (double) MB;
    }

    static void testWeightsAddUpToTheBytesAllocated() throws Exception {
        long start = System.nanoTime();
        VmEvents events = new VmEvents(List.of("ObjectAllocationSample#throttle=300/s",
                                               "ObjectAllocationInNewTLAB", "ObjectAllocationOutsideTLAB"),
                                       recording -> allocate());
        double seconds = (System.nanoTime() - start) / 1e9;
        for (String site : List.of("small", "medium", "large")) {
            double total = megabytes(events.in(site, "ObjectAllocationInNewTLAB"), "tlabSize") +
                           megabytes(events.in(site, "ObjectAllocationOutsideTLAB"), "allocationSize");
            VmEvents.near(600, total, 90, "MB by TLAB events in " + site);
        }
        RecordedEvent array = events.in("large", "ObjectAllocationOutsideTLAB").get(0);
        Check.equal("[J", array.getClass("objectClass").getName());
        Check.equal(4 * MB + HEADER_BYTES, array.getLong("allocationSize"));
        if (Check.JDK < 17)
            return;
        List<RecordedEvent> samples = events.in("allocate", "ObjectAllocationSample");
        VmEvents.near(1800, megabytes(samples, "weight"), 270, "MB by samples");
        Check.that(samples.size() > 20 && samples.size() < 300 * seconds + 100,
                   samples.size() + " in " + seconds);
        for (String site : List.of("small", "medium", "large"))
            VmEvents.near(600, megabytes(events.in(site, "ObjectAllocationSample"), "weight"), 200,
                          "MB in " + site);
    }

    interface WithFields {
        Object FIRST = new Object(), SECOND = new Object();
    }

    static class Base {
        static int unrelated;
        Object other;
    }

    static class Link extends Base implements WithFields {
        Link next;
        private Object payload;
    }

    static class Weak extends WeakReference<Object> implements WithFields {
        Weak(Object referent) {
            super(referent);
        }
    }

    static Link chain;
    static final List<Weak> shortcuts = new ArrayList<>();

    static void plantLeak() {
        for (int i = 0; i < 100; i++) {
            Link link = new Link();
            link.next = chain;
            link.payload = new short[i < 8 ? 2 << 20 : 1];
            shortcuts.add(new Weak(link.payload));
            chain = link;
        }
    }

    static List<RecordedEvent> leaks(String cutoff) throws Exception {
        VmEvents events = new VmEvents(List.of("OldObjectSample#cutoff=" + cutoff), recording -> {
            small(20 * MB); // so that the VM's sampler has begun
            plantLeak();
            medium(200 * MB);
            sink = null;
            System.gc();
        });
        chain = null;
        Check.equal(List.of(), events.in("medium", "OldObjectSample"));
        List<RecordedEvent> found = events.in("plantLeak", "OldObjectSample");
        found.removeIf(event -> event.getInt("arrayElements") != 2 << 20);
        Check.that(found.size() >= 6, found);
        return found;
    }

    static void testALeakIsNamedWithItsStackAndAge() throws Exception {
        for (RecordedEvent leak : leaks("0 ns")) {
            Check.equal("[S", leak.getClass("object.type").getName());
            Check.equal("plantLeak", VmEvents.methods(leak).get(0));
            Check.equal("main", leak.getThread().getJavaName());
            Check.that(leak.getInstant("allocationTime").isBefore(leak.getStartTime()), leak);
            Check.that(!leak.hasField("objectAge") || !leak.getDuration("objectAge").isNegative(), leak);
            Check.that(leak.getValue("root") == null && leak.getValue("object.referrer") == null, leak);
        }
    }

    static void testThePathToARootFollowsStrongReferencesAndLeavesOutItsMiddle() throws Exception {
        for (RecordedEvent leak : leaks("infinity")) {
            List<String> fields = new ArrayList<>();
            int skipped = 0;
            RecordedObject first = leak.getValue("object.referrer");
            for (RecordedObject link = first; link != null; link = link.getValue("object.referrer")) {
                skipped += link.getInt("skip");
                fields.add(link.getValue("field") == null ? "" : link.getString("field.name"));
                if (fields.get(fields.size() - 1).equals("chain"))
                    Check.equal("Class Name: AllocationTest", link.getString("object.description"));
            }
            Check.equal(List.of("payload", "next"), fields.subList(0, 2));
            Check.equal(Modifier.PRIVATE, first.getInt("field.modifiers"));
            Check.equal(Link.class.getName(), first.getClass("object.type").getName());
            VmEvents.near(96.5, fields.indexOf("chain") + skipped, 3.5, "the length of the chain");
            Check.that(fields.size() == 64 && leak.getString("root.system") != null, fields);
        }
    }
}
