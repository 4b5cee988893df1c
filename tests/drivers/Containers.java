import java.lang.ref.SoftReference;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/** Pairs of methods with which generated programs store a reference in a container and load it again. */
public final class Containers {
    private record Box(Object value) {}

    /** The strong reference keeps the referent from being cleared. */
    private record Retained(Object strong, SoftReference<Object> soft) {}

    public static Object wrapArray(Object value) { return new Object[] {"padding", value}; }
    public static Object unwrapArray(Object array) { return ((Object[]) array)[1]; }

    public static Object wrapList1(Object value) { return List.of(value); }
    public static Object unwrapList1(Object list) { return ((List<?>) list).get(0); }

    public static Object wrapListN(Object value) { return List.of(0, 1, value); }
    public static Object unwrapListN(Object list) { return ((List<?>) list).get(2); }

    public static Object wrapMap(Object value) { return Map.of("key", value); }
    public static Object unwrapMap(Object map) { return ((Map<?, ?>) map).get("key"); }

    public static Object wrapRecord(Object value) { return new Box(value); }
    public static Object unwrapRecord(Object box) { return ((Box) box).value(); }

    public static Object wrapLambda(Object value) { return (Supplier<?>) () -> value; }
    public static Object unwrapLambda(Object supplier) { return ((Supplier<?>) supplier).get(); }

    public static Object wrapOptional(Object value) { return Optional.ofNullable(value); }
    public static Object unwrapOptional(Object optional) { return ((Optional<?>) optional).orElse(null); }

    public static Object wrapAtomic(Object value) { return new AtomicReference<>(value); }
    public static Object unwrapAtomic(Object atomic) { return ((AtomicReference<?>) atomic).getPlain(); }

    public static Object wrapReference(Object value) { return new Retained(value, new SoftReference<>(value)); }
    public static Object unwrapReference(Object retained) { return ((Retained) retained).soft().get(); }
}
