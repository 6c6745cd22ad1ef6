import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.WeakReference;

/** Loads its own copy of the classes whose names start with a prefix, so that they can be unloaded. */
public final class PrivateLoader extends ClassLoader {
    private final String prefix;

    public PrivateLoader(String name, String prefix) {
        super(name, PrivateLoader.class.getClassLoader());
        this.prefix = prefix;
    }

    /** Runs a Runnable of that name in a new loader. */
    public static WeakReference<ClassLoader> runOnce(String loaderName, String className) throws Exception {
        ClassLoader loader = new PrivateLoader(loaderName, className);
        ((Runnable) loader.loadClass(className).getConstructor().newInstance()).run();
        return new WeakReference<>(loader);
    }

    public static void awaitUnloading(WeakReference<ClassLoader> loader) throws Exception {
        Check.eventually("unloading", () -> {
            System.gc();
            return loader.get() == null;
        });
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith(prefix))
            return super.loadClass(name, resolve);
        Class<?> known = findLoadedClass(name);
        try (InputStream in = getResourceAsStream(name + ".class")) {
            byte[] bytes = in.readAllBytes();
            return known != null ? known : defineClass(name, bytes, 0, bytes.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }
}
