package support;

import java.util.HashMap;
import java.util.Map;

/** Defines generated classes on demand. */
public class Loader extends ClassLoader {
    public final Map<String, byte[]> classes = new HashMap<>();

    public Loader(ClassBuilder... builders) { this(ClassLoader.getSystemClassLoader(), builders); }
    public Loader(ClassLoader parent, ClassBuilder... builders) { this(null, parent, builders); }
    public Loader(String name, ClassLoader parent, ClassBuilder... builders) {
        super(name, parent);
        for (ClassBuilder g : builders) classes.put(g.name.replace('/', '.'), g.toByteArray());
    }

    @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] b = classes.get(name);
        if (b == null) throw new ClassNotFoundException(name);
        return defineClass(name, b, 0, b.length);
    }

    public Object make(String name) throws Exception { return loadClass(name).getConstructor().newInstance(); }
}
