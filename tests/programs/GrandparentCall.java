import static support.ClassBuilder.PUB;
import static support.Show.call;
import static support.Show.show;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import org.objectweb.asm.Opcodes;
import support.ClassBuilder;
import support.Loader;

/** Calls that invoke a grandparent's overridden method, and calls that select the parent's instead. */
public class GrandparentCall {
    static final MethodType TEXT = MethodType.methodType(String.class);
    static class Elder {
        String tag = "elder";
        String speak() { return "Elder.speak on " + tag; }
        String proverb() { return "Elder.proverb on " + tag; }
    }
    static class Parent extends Elder {
        @Override String speak() { return "Parent.speak on " + tag; }
    }
    static class Child extends Parent {
        Child() { tag = "child"; }
        @Override String speak() { return "Child.speak on " + tag; }
        @Override String proverb() { return "Child.proverb on " + tag; }
        void report() {
            MethodHandles.Lookup own = MethodHandles.lookup();
            show("super", () -> super.speak());
            show("cast", () -> ((Elder) this).speak());
            show("findVirtual", () -> own.findVirtual(Elder.class, "speak", TEXT).invoke(this));
            show("findVirtual on an Elder", () -> own.findVirtual(Elder.class, "speak", TEXT).bindTo(new Elder()).invoke());
            show("findSpecial Parent", () -> own.findSpecial(Parent.class, "speak", TEXT, Child.class).invoke(this));
            show("findSpecial Elder", () -> own.findSpecial(Elder.class, "speak", TEXT, Child.class).invoke(this));
            show("findSpecial inherited", () -> own.findSpecial(Elder.class, "proverb", TEXT, Child.class).invoke(this));
            show("findSpecial type", () -> own.findSpecial(Elder.class, "speak", TEXT, Child.class).type());
            show("findSpecial as another caller", () -> own.findSpecial(Elder.class, "speak", TEXT, Parent.class).invoke(this));
            show("findSpecial with Parent's lookup", () ->
                MethodHandles.privateLookupIn(Parent.class, own).findSpecial(Elder.class, "speak", TEXT, Parent.class).invoke(this));
            show("unreflectSpecial", () ->
                MethodHandles.privateLookupIn(Elder.class, own).unreflectSpecial(Elder.class.getDeclaredMethod("speak"), Elder.class).invoke(this));
            show("reflection", () -> Elder.class.getDeclaredMethod("speak").invoke(this));
        }
    }

    public static void main(String[] args) throws Throwable {
        new Child().report();
        Loader l = new Loader(
            new ClassBuilder("Top").addConstructor().addTextMethod(PUB, "who", "Top"),
            new ClassBuilder(PUB, "Middle", "Top").addConstructor().addTextMethod(PUB, "who", "Middle"),
            new ClassBuilder(PUB | Opcodes.ACC_SUPER, "Bottom", "Middle").addConstructor().addTextMethod(PUB, "who", "Bottom")
                .addStaticMethod("top()Ljava/lang/Object;", "new Bottom dup invokespecial Bottom.<init>()V invokespecial Top.who()Ljava/lang/Object; areturn")
                .addStaticMethod("self()Ljava/lang/Object;", "new Bottom dup invokespecial Bottom.<init>()V invokespecial Bottom.who()Ljava/lang/Object; areturn"));
        show("invokespecial naming the grandparent", () -> call(l.loadClass("Bottom"), "top"));
        show("invokespecial naming the class itself", () -> call(l.loadClass("Bottom"), "self"));
    }
}
