import static java.lang.invoke.MethodHandles.*;
import static java.lang.invoke.MethodType.methodType;
import static support.Show.HOT;
import static support.Show.list;
import static support.Show.show;
import static support.Show.showWithMessages;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.SwitchPoint;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;

/** Every kind of direct handle, the combinators, and call sites whose target changes while hot. */
public class MethodHandleCombinators {
    interface Named { default String name() { return "named"; } }
    static class Base implements Named { static long total; int field = 1; String who() { return "base"; } private String own() { return "own"; } }
    static class Sub extends Base { @Override String who() { return "sub"; } }

    static int add(int a, int b) { return a + b; }
    static boolean small(int n) { return n < 10; }
    static int divide(int a, int b) { return a / b; }
    static int recover(ArithmeticException e, int a) { return -a; }
    static int finish(Throwable t, int result) { System.out.println("  finally " + (t != null)); return result; }

    static MethodHandle findOwnMethod(String name, Class<?> result, Class<?>... parameters) {
        try {
            return lookup().findStatic(MethodHandleCombinators.class, name, methodType(result, parameters));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static final MethodHandle ADD = findOwnMethod("add", int.class, int.class, int.class), DIVIDE = findOwnMethod("divide", int.class, int.class, int.class);
    static final MutableCallSite SITE = new MutableCallSite(ADD);
    static final MethodHandle INVOKER = SITE.dynamicInvoker();

    static long invokeInHotLoop() throws Throwable {
        long sum = 0;
        for (int i = 0; i < HOT; i++) {
            if (i == HOT - 10) SITE.setTarget(DIVIDE);
            sum += (int) ADD.invokeExact(i, 1) + (int) INVOKER.invokeExact(i, 7);
        }
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        MethodHandles.Lookup lookup = lookup();
        MethodType text = methodType(String.class);
        Base sub = (Base) lookup.findConstructor(Sub.class, methodType(void.class)).invoke();
        MethodHandle who = lookup.findVirtual(Base.class, "who", text), increment = insertArguments(ADD, 1, 1);
        show("virtual", () -> (String) who.invokeExact(sub));
        show("null receiver", () -> (String) who.invokeExact((Base) null));
        show("interface", () -> lookup.findVirtual(Named.class, "name", text).invoke(sub));
        show("private", () -> lookup.findVirtual(Base.class, "own", text).invoke(sub));
        show("special", () -> privateLookupIn(Sub.class, lookup).findSpecial(Base.class, "who", text, Sub.class).invoke((Sub) sub));
        show("array clone", () -> lookup.findVirtual(int[].class, "clone", methodType(Object.class)).invoke(new int[] {1}));
        show("fields", () -> {
            lookup.findSetter(Base.class, "field", int.class).invoke(sub, 'a');
            lookup.findStaticSetter(Base.class, "total", long.class).invoke(-1);
            return lookup.findGetter(Base.class, "field", int.class).invoke(sub) + " " + lookup.findStaticGetter(Base.class, "total", long.class).invoke();
        });
        show("reveal", () -> list(lookup.revealDirect(who), reflectAs(Method.class, ADD), lookup.unreflect(String.class.getMethod("length"))));
        showWithMessages("inexact", () -> (long) ADD.invokeExact(1, 2));
        showWithMessages("missing method", () -> lookup.findVirtual(Base.class, "gone", text));
        show("missing field", () -> lookup.findGetter(Base.class, "field", long.class));
        show("not static", () -> lookup.findStatic(Base.class, "who", text));
        show("no access", () -> publicLookup().findVirtual(Base.class, "who", text));
        show("conversions", () -> list((double) ADD.invoke((byte) 1, Character.valueOf('a')), explicitCastArguments(ADD, methodType(boolean.class, double.class, long.class)).invoke(2.9, 1L << 32)));
        show("filter and fold", () -> list(filterArguments(ADD, 0, increment, increment).invoke(1, 2), foldArguments(DIVIDE, increment).invoke(1), filterReturnValue(ADD, increment).invoke(1, 2)));
        show("permute", () -> permuteArguments(DIVIDE, methodType(int.class, int.class, long.class, int.class), 2, 0).invoke(2, 0L, 10));
        show("spread and collect", () -> list(ADD.asSpreader(int[].class, 2).invoke(new int[] {3, 4}), identity(long[].class).asCollector(long[].class, 3).invoke(1, 2, 3)));
        show("variable arity", () -> lookup.findStatic(Arrays.class, "asList", methodType(List.class, Object[].class)).invoke(1, "two", 3.0));
        show("guard", () -> guardWithTest(findOwnMethod("small", boolean.class, int.class), ADD, DIVIDE).invokeWithArguments(20, 5));
        show("catch", () -> catchException(DIVIDE, ArithmeticException.class, findOwnMethod("recover", int.class, ArithmeticException.class, int.class)).invoke(5, 0));
        show("finally", () -> tryFinally(DIVIDE, findOwnMethod("finish", int.class, Throwable.class, int.class)).invoke(5, 0));
        show("loop", () -> countedLoop(constant(int.class, 10), constant(int.class, 0), ADD).invoke());
        show("invokers", () -> list(exactInvoker(ADD.type()).invoke(ADD, 1, 2), invoker(MethodType.genericMethodType(2)).invoke(ADD, 3, 4)));
        show("by reflection", () -> MethodHandle.class.getMethod("invoke", Object[].class).invoke(ADD, (Object) new Object[] {1, 2}));
        show("caller sensitive", () -> lookup.findStatic(MethodHandles.class, "lookup", methodType(MethodHandles.Lookup.class)).invoke() != null);
        show("hot", () -> invokeInHotLoop());
        SwitchPoint point = new SwitchPoint();
        MethodHandle switched = point.guardWithTest(ADD, DIVIDE);
        show("switch point", () -> { int before = (int) switched.invokeExact(8, 2); SwitchPoint.invalidateAll(new SwitchPoint[] {point}); return before + " " + switched.invoke(8, 2); });
    }
}
