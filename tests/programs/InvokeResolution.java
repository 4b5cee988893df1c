import static support.ClassBuilder.ITF;
import static support.ClassBuilder.OBJ;
import static support.ClassBuilder.PS;
import static support.ClassBuilder.PUB;
import static support.Show.call;
import static support.Show.show;

import java.util.function.Supplier;
import support.ClassBuilder;
import support.Loader;

/** How each of the five invoke instructions resolves its symbolic reference, and when resolution fails. */
public class InvokeResolution {
    interface Named {
        static String kind() { return "Named.kind"; }
        private String secret() { return "Named.secret"; }
        default String name() { return "Named.name/" + secret(); }
    }
    static class Base implements Named {
        final String seenByConstructor = describe();
        static String hidden() { return "Base.hidden"; }
        static String inherited() { return "Base.inherited"; }
        private String own() { return "Base.own"; }
        final String fixed() { return "Base.fixed/" + own(); }
        String describe() { return "Base.describe"; }
    }
    static class Derived extends Base {
        int level = 5;
        static String hidden() { return "Derived.hidden"; }
        String own() { return "Derived.own"; }
        @Override String describe() { return "Derived.describe level=" + level; }
        @Override public String name() { return "Derived.name/" + super.name(); }
        String parent() { return super.describe(); }
    }

    public static void main(String[] args) throws Throwable {
        Derived d = new Derived();
        Base b = d, none = null;
        show("static", () -> Base.hidden() + " " + Derived.hidden() + " " + Derived.inherited() + " " + Named.kind());
        show("static through a reference", () -> b.hidden() + " " + none.hidden());
        show("special", () -> d.parent());
        show("private", () -> b.own() + " " + d.own());
        show("final", () -> b.fixed());
        show("final on null", () -> none.fixed());
        show("virtual", () -> b.describe());
        show("virtual from a constructor", () -> b.seenByConstructor);
        show("interface", () -> ((Named) b).name() + " " + ((Named) new Base()).name());
        show("dynamic", () -> { Supplier<String> s = b::describe; return s.get(); });

        ClassBuilder face = new ClassBuilder(ITF, "Face", OBJ).addTextMethod(PUB, "inst", "Face.inst").addTextMethod(PS, "stat", "Face.stat");
        ClassBuilder target = new ClassBuilder(PUB, "Target", OBJ, "Face").addConstructor().addTextMethod(PUB, "inst", "Target.inst").addTextMethod(PS, "stat", "Target.stat");
        String make = "new Target dup invokespecial Target.<init>()V ";
        String[] sites = {
            "invokestatic Target.stat", "invokestatic ^Face.stat", "invokestatic Target.inst", "invokestatic Target.absent",
            "invokestatic Absent.stat", "invokevirtual Target.inst", "invokevirtual Target.stat", "invokevirtual Face.inst",
            "invokeinterface Face.inst", "invokeinterface Face.stat", "invokeinterface Target.inst", "invokeinterface Face.absent",
        };
        ClassBuilder caller = new ClassBuilder("Caller");
        for (int i = 0; i < sites.length; i++) caller.addStaticMethod("site" + i + "()Ljava/lang/Object;", make + sites[i] + "()Ljava/lang/Object; areturn");
        Class<?> c = new Loader(face, target, caller).loadClass("Caller");
        for (int i = 0; i < sites.length; i++) {
            String site = "site" + i;
            show(sites[i], () -> call(c, site));
        }
    }
}
