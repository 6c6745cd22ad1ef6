import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.CallSite;
import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.*;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.stream.Stream;

/** What the tests use of the later JDKs' libraries, for JDK 8. Backport puts in the calls. */
public class Since9 {
    public static CallSite link(MethodHandles.Lookup caller, String name, MethodType type,
                                MethodHandle target) {
        return new ConstantCallSite(target.asType(type));
    }

    public static CallSite concat(MethodHandles.Lookup caller, String name, MethodType type, String recipe,
                                  Object... constants) throws Exception {
        MethodHandle join = MethodHandles.lookup().findStatic(
            Since9.class, "join",
            MethodType.methodType(String.class, String.class, Object[].class, Object[].class));
        return new ConstantCallSite(MethodHandles.insertArguments(join, 0, recipe, constants)
                                        .asCollector(Object[].class, type.parameterCount())
                                        .asType(type));
    }

    static String join(String recipe, Object[] constants, Object[] values) {
        StringBuilder text = new StringBuilder();
        int constant = 0, value = 0;
        for (char c : recipe.toCharArray())
            text.append(c == 1 ? values[value++] : c == 2 ? constants[constant++] : (Object) c);
        return text.toString();
    }

    public static List<Object> List_of(Object... items) {
        return Collections.unmodifiableList(Arrays.asList(items.clone()));
    }

    public static Set<Object> Set_of(Object... items) {
        return new HashSet<>(Arrays.asList(items));
    }

    public static Map<Object, Object> Map_of(Object... pairs) {
        Map<Object, Object> map = new HashMap<>();
        for (int i = 0; i < pairs.length; i += 2)
            map.put(pairs[i], pairs[i + 1]);
        return map;
    }

    public static Path Path_of(String first, String[] more) {
        return Paths.get(first, more);
    }

    public static String Files_readString(Path file) throws IOException {
        return Files_readString(file, StandardCharsets.UTF_8);
    }

    public static String Files_readString(Path file, Charset charset) throws IOException {
        return new String(Files.readAllBytes(file), charset);
    }

    public static Path Files_writeString(Path file, CharSequence text, OpenOption[] options)
        throws IOException {
        return Files.write(file, text.toString().getBytes(StandardCharsets.UTF_8), options);
    }

    public static byte[] InputStream_readAllBytes(InputStream in) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        for (int c; (c = in.read()) >= 0;)
            out.write(c);
        return out.toByteArray();
    }

    public static String String_strip(String text) {
        return text.trim();
    }

    public static String String_repeat(String text, int count) {
        StringBuilder all = new StringBuilder();
        while (count-- > 0)
            all.append(text);
        return all.toString();
    }

    public static Stream<String> String_lines(String text) {
        return text.isEmpty() ? Stream.empty() : Arrays.stream(text.split("\n"));
    }

    public static Object Optional_orElseThrow(Optional<?> optional) {
        return optional.get();
    }

    public static byte[] InputStream_readNBytes(InputStream in, int count) throws IOException {
        byte[] bytes = new byte[count];
        int done = 0;
        for (int got; done < count && (got = in.read(bytes, done, count - done)) > 0;)
            done += got;
        return Arrays.copyOf(bytes, done);
    }

    public static Stream<MatchResult> Matcher_results(Matcher matcher) {
        List<MatchResult> results = new ArrayList<>();
        while (matcher.find())
            results.add(matcher.toMatchResult());
        return results.stream();
    }

    public static long RuntimeMXBean_getPid(Object bean) throws IOException {
        return ProcessHandle_current();
    }

    private static volatile int fence;

    public static void VarHandle_fullFence() {
        fence++;
    }

    public static void Thread_onSpinWait() {}

    public static void Reference_reachabilityFence(Object object) {
        System.identityHashCode(object);
    }

    public static Long Runtime_version() {
        return 8L;
    }

    public static int Version_feature(Long version) {
        return version.intValue();
    }

    public static long Process_pid(Process process) throws ReflectiveOperationException {
        Field pid = process.getClass().getDeclaredField("pid");
        pid.setAccessible(true);
        return pid.getInt(process);
    }

    public static Long ProcessHandle_current() throws IOException {
        return Long.valueOf(new File("/proc/self").getCanonicalFile().getName());
    }

    public static long ProcessHandle_pid(Long process) {
        return process;
    }

    public static Stream<Long> ProcessHandle_descendants(Long process) {
        File[] threads = new File("/proc/" + process + "/task").listFiles();
        return Arrays.stream(threads == null ? new File[0] : threads)
            .flatMap(thread -> {
                try {
                    return Arrays.stream(Files_readString(new File(thread, "children").toPath()).split(" "));
                } catch (IOException ended) {
                    return Stream.empty();
                }
            })
            .filter(id -> !id.isEmpty())
            .map(Long::valueOf)
            .flatMap(child -> Stream.concat(ProcessHandle_descendants(child), Stream.of(child)));
    }

    public static boolean ProcessHandle_destroyForcibly(Long process) {
        try {
            return new ProcessBuilder("sh", "-c", "kill -9 " + process).start() != null;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
