import static support.Show.list;
import static support.Show.show;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.List;

/** Annotations on every kind of target, with every kind of element. */
public class Annotations {
    @Retention(RetentionPolicy.RUNTIME) @Inherited
    @interface Full {
        boolean z() default true; byte b() default -1; char c() default 'c'; short s() default 2; int i(); long j() default 1L << 40;
        float f() default 0.5f; double d() default -0.0; String text() default "caf\u00e9\0"; Class<?> type() default int[].class;
        ElementType kind() default ElementType.FIELD; Tag nested() default @Tag("inner"); int[] many() default {1, 2};
    }
    @Retention(RetentionPolicy.RUNTIME) @Repeatable(Tags.class) @interface Tag { String value(); }
    @Retention(RetentionPolicy.RUNTIME) @interface Tags { Tag[] value(); }
    @Retention(RetentionPolicy.RUNTIME) @Target({ElementType.TYPE_USE, ElementType.TYPE_PARAMETER}) @interface Use { int value(); }
    @interface Invisible {}

    @Full(i = 7) @Tag("a") @Tag("b") @Invisible
    static class Marked<@Use(1) T> extends @Use(2) Object {
        @Tag("field") List<@Use(3) String> field;
        @Tag("constructor") Marked(@Tag("argument") int argument) {}
        @Tag("method") @Use(4) String method(int plain, @Tag("second") @Invisible long second) throws @Use(5) Exception { return ""; }
    }
    static class Heir extends Marked<String> { Heir() { super(0); } }
    record Entry(@Tag("component") @Use(6) int value) {}

    public static void main(String[] args) throws Exception {
        Full full = Heir.class.getAnnotation(Full.class);
        show("elements", () -> list(full.z(), full.b(), full.c(), full.s(), full.i(), full.j(), full.f(), full.d(), full.text(), full.type(), full.kind(), full.nested(), full.many()));
        show("class", () -> list(Marked.class.getAnnotations().length, Heir.class.getDeclaredAnnotations(), Marked.class.getAnnotationsByType(Tag.class)));
        show("default", () -> list(Full.class.getMethod("j").getDefaultValue(), Full.class.getMethod("i").getDefaultValue()));
        Field field = Marked.class.getDeclaredField("field");
        Method method = Marked.class.getDeclaredMethod("method", int.class, long.class);
        Constructor<?> constructor = Marked.class.getDeclaredConstructor(int.class);
        show("field", () -> list(field.getAnnotations(), field.getAnnotatedType()));
        show("method", () -> list(method.getAnnotations(), method.getParameterAnnotations(), method.getAnnotatedReturnType(), method.getAnnotatedExceptionTypes()));
        show("constructor", () -> list(constructor.getAnnotations(), constructor.getParameterAnnotations()));
        show("type uses", () -> list(Marked.class.getAnnotatedSuperclass(), Marked.class.getTypeParameters()[0].getAnnotations()));
        RecordComponent component = Entry.class.getRecordComponents()[0];
        show("record", () -> list(component.getAnnotations(), component.getAnnotatedType(), component.getAccessor().getAnnotations()));
        show("library", () -> list(Runnable.class.getAnnotations(), Full.class.isAnnotation(), full.equals(Marked.class.getAnnotation(Full.class))));
    }
}
