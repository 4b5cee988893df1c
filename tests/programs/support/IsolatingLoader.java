package support;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/** Defines its own copy of the named classes of the class path, and delegates for the rest. */
public class IsolatingLoader extends ClassLoader {
    private final List<String> own;

    public IsolatingLoader(String name, String... own) {
        super(name, getSystemClassLoader());
        this.own = List.of(own);
    }

    public static byte[] bytesOf(String name) {
        try (InputStream in = getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Class<?> define(String name, byte[] bytes) {
        return defineClass(name, bytes, 0, bytes.length);
    }

    public Object make(String name) throws ReflectiveOperationException {
        return loadClass(name).getConstructor().newInstance();
    }

    @Override protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!own.contains(name)) return super.loadClass(name, resolve);
        Class<?> loaded = findLoadedClass(name);
        return loaded != null ? loaded : define(name, bytesOf(name));
    }
}
