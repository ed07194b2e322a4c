"""Seeded random Java classes, one for each thing that makes a method hard to split. Each has a `static long run(int x)`."""
from collections.abc import Callable
from dataclasses import replace
from random import Random

from .statements import Scope, Statements, Variable

X = Scope((Variable("int", "x"),))
RETURNING = replace(X, jumps=("return <long>;",))
RUN = "static long run(int x)"


class Traps:
    """`size` is the number of statements in a typical method, and `version` the class-file version that the classes will get."""

    def __init__(self, random: Random, version: int, size: int) -> None:
        self.random, self.version, self.size = random, version, size
        self.code = Statements(random)

    def favouring(self, name: str, *favoured: str) -> str:
        body = Statements(self.random, *favoured).block(RETURNING, self.size)
        return f"class {name} {{ {RUN} {{ {body} return x; }} }}"

    def mixed(self) -> str:
        """The exceptions leave the method, and another class is initialized on the way."""
        scope = replace(RETURNING, effects=("if (Trace.oneIn(9)) Trace.note(Later.VALUE);", "if (Trace.oneIn(9)) Trace.maybeThrow(<int>);"))
        return f"""class Mixed {{ static class Later {{ static final int VALUE = Trace.next(5); }}
            {RUN} {{ {self.code.block(scope, 2 * self.size)} return Later.VALUE; }} }}"""

    def handlers(self) -> str:
        return self.favouring("Handlers", "attempt", "attempt", "cleanup")

    def slots(self) -> str:
        return self.favouring("Slots", "scoped")

    def monitors(self) -> str:
        code = Statements(self.random, "locked", "attempt")
        held = replace(RETURNING, effects=("Trace.note(Thread.holdsLock(this));",))
        return f"""class Monitors {{ synchronized long held(int x) {{ {code.block(held, self.size // 2)} return x; }}
            {RUN} {{ try {{ {code.locked(replace(RETURNING, may_throw=True), self.size // 2)} }} catch (RuntimeException e) {{ Trace.note(e); }}
            {code.block(RETURNING, self.size // 2)} return new Monitors().held(x); }} }}"""

    def expressions(self) -> str:
        scope = X.having(Variable("long", "y"), Variable("Object", "z"))
        literal = ",\n".join(self.code.value("Object", scope, 1) for _ in range(self.size))
        return f"""class Expressions {{ static Object[] literal(int x, long y, Object z) {{ return new Object[] {{ {literal} }}; }}
            static Box tree(int x, long y, Object z) {{ return new Box(y, z, {self.code.value("int", scope, 3 * self.size)}); }}
            {RUN} {{ Trace.note(literal(x, x * 3L, "z")); return tree(x, 5, null).value; }} }}"""

    def finals(self) -> str:
        def fields(prefix: str, modifiers: str, scope: Scope) -> tuple[str, str, str]:
            declared = stored = noted = ""
            for i in range(self.size // 5):
                kind, name = self.random.choice(["int", "long", "double", "String", "Box", "int[]"]), f"{prefix}{i}"
                declared += f"{modifiers} {kind} {name};\n"
                stored += f"{self.code.block(scope, self.random.choice([0, 0, 6]))}\n{name} = {self.code.value(kind, scope, 6)};\n"
                noted += f"Trace.note({name});\n"
                scope = scope.having(Variable(kind, name, is_assignable=False))
            return declared, stored, noted

        shared, own = fields("S", "static final", Scope()), fields("f", "final", X)
        return f"""class Finals implements java.io.Serializable {{ {shared[0]}{own[0]} static {{ {shared[1]} }} Finals(int x) {{ {own[1]} }}
            void show() {{ {shared[2]}{own[2]} }} {RUN} {{ new Finals(x).show(); return x; }} }}"""

    def enums(self) -> str:
        constants = ",\n".join(self.code.fill(f"C{i}(<long>, <Object>)", Scope(), 5) + " {}" * (i == 3) for i in range(self.size // 4))
        return f"""enum Enums {{ {constants}; final long value; Enums(long value, Object other) {{ this.value = value; Trace.note(other); }}
            {RUN} {{ for (Enums each : values()) Trace.note(each.name() + each.value); return valueOf("C" + x % 4).ordinal(); }} }}"""

    def constructors(self) -> str:
        """Work before `super` and `this`, and calls that only the class itself may make."""
        arguments, size = "<long>, <Object>, <int>", self.size
        own = replace(X, effects=("Trace.note(guarded(<int>));", "Trace.note(super.open(<int>));", "value += secret(<int>);"))
        return f"""class Constructors extends Box implements java.io.Serializable {{
            Constructors(int x) {{ this({self.code.fill(arguments, X, size)}); {self.code.block(replace(own, jumps=("return;",)), size // 2)} }}
            Constructors(long y, Object z, int x) {{ super({self.code.fill(arguments, X, size)}); {self.code.block(own, size // 2)} }}
            private int secret(int x) {{ return x + 1; }} @Override public int open(int x) {{ return -x; }}
            {RUN} {{ return new Constructors(x).value; }} }}"""

    def switches(self) -> str:
        """Most keys share their case with keys far away. Every key is tried, and so are its neighbours."""
        count, methods = 4 * self.size, ""
        first = self.random.choice([0, -count // 2, 2**31 - 1 - count, -(2**31)])
        dense = [key for key in range(first, first + count + 1) if self.random.random() < 0.9]
        sparse = sorted({-(2**31), 2**31 - 1, *(self.random.randint(-(2**31), 2**31 - 1) for _ in range(count // 2))})
        for name, keys in {"dense": dense, "sparse": sparse}.items():
            groups: list[list[str]] = [[] for _ in range(self.size // 3)]
            for label in ["default", *(f"case {key}" for key in keys)]:
                self.random.choice(groups).append(label)
            scope = replace(RETURNING.having(Variable("long", "y")), loops=2)
            cases = self.code.cases([": ".join(group) for group in groups if group], scope, self.size)
            methods += f"""static final int[] {name} = {{ {", ".join(map(str, keys))} }};
                static long {name}(int x, long y) {{ switch (x) {{\n{cases} }} return x + y; }}"""
        return f"""class Switches {{ {methods} {RUN} {{
            for (int i = x; i < dense.length; i += 16) for (int d = -1; d < 2; d++) Trace.note(dense(dense[i] + d, i));
            for (int i = x; i < sparse.length; i += 16) for (int d = -1; d < 2; d++) Trace.note(sparse(sparse[i] + d, i));
            return x; }} }}"""

    def absent(self) -> str:
        """A variable's class is missing when the program runs."""
        scope = replace(RETURNING, effects=("if (Trace.never()) absent = Absent.make();", "if (absent != null) x += absent.use();"))
        return f"""class Missing {{ {RUN} {{ Absent absent = Trace.never() ? Absent.make() : null;
            {self.code.block(scope, self.size)} return absent == null ? x : absent.use(); }} }}"""

    def drops(self) -> str:
        """Each form lets go of an object. Random code goes in the place of each @."""
        start, use, gone = "Object held = Trace.watch(new Object());", "Trace.note(held);", "@ Trace.expectGone();"
        forms = [
            f"{start} @ {use} @ held = null; {gone}",
            f"{start} @ {use} held = Trace.hidden(); {gone} @ {use}",
            f"{start} for (int round = 0; round < 3; round++) {{ @ {use} if (round == 1) held = null; if (round == 2) {{ {gone} }} }}",
            f"{start} try {{ @ {use} held = null; @ throw new Boom(); }} catch (Boom boom) {{ {gone} {use} }}",
            f"try {{ @ throw Trace.watch(new Boom()); }} catch (Boom held) {{ @ {use} held = null; {gone} }}",
            f"Object held = null; @ if (!Trace.never()) held = Trace.watch(new Object()); @ {use} held = null; {gone} {use}",
            f"Trace.take(Trace.watch(new Object()), {self.code.value('int', X, self.size // 2)}); {gone}",
        ]

        def filled(form: str) -> str:
            return "".join(piece + self.code.block(X, self.random.randint(0, self.size // 5)) for piece in form.split("@"))

        bodies = "\n".join(f"{{ {filled(form)} }}" for form in self.random.sample(forms, 4))
        return f"""class Drops {{ static void parameter(Object held, int x) {{ {filled(f"@ {use} held = null; {gone}")} }}
            {RUN} {{ parameter(Trace.watch(new Object()), x); {bodies} return x; }} }}"""

    def recursion(self) -> str:
        scope = replace(RETURNING, effects=("if (fuel[0]-- > 0) x += descend(<int>, fuel);",))
        return f"""class Recursion {{ static long descend(int x, int[] fuel) {{ {self.code.loop(scope, self.size)} return x; }}
            {RUN} {{ return descend(x, new int[] {{ 4 }}); }} }}"""

    def interfaces(self) -> str:
        constants = "".join(f"long C{i} = Trace.next({self.code.value('int', Scope(), 8)});\n" for i in range(self.size // 5))
        if self.version < 52:
            return f"interface OldInterface {{ {constants} }} class OldUser {{ {RUN} {{ return OldInterface.C1; }} }}"
        return f"""interface Interfaces {{ {constants} int one(int x);
            default long each(int x) {{ {self.code.block(replace(RETURNING, effects=("x += one(<int>);",)), self.size // 2)} return C1; }}
            {RUN} {{ {self.code.block(RETURNING, self.size // 2)}
            Interfaces lambda = y -> {{ {self.code.block(Scope((Variable("int", "y"),)), self.size // 3)} return y; }}; return lambda.each(x); }} }}"""

    def callers(self) -> str:
        readers = ["new Throwable().getStackTrace()[1].getMethodName()", "Thread.currentThread().getStackTrace()[2].getMethodName()"]
        if self.version > 53:
            readers += ["StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).getCallerClass().getName()"]
        methods = "".join(
            f"static void read{i}(int x) {{ {self.code.block(replace(X, effects=(f'Trace.note({reader});',)), self.size // 2)} Trace.note({reader}); }}"
            for i, reader in enumerate(readers)
        )
        calls = "".join(f"Callers.read{i}(x);" for i in range(len(readers)))
        return f"class Callers {{ {methods} }} class Caller {{ {RUN} {{ {calls} return x; }} }}"

    def failed_initialization(self) -> str:
        """An instance outlives the failed initializer of its class. Its methods still run, but no static method of the class can."""
        return f"""class Uninitialized {{ static {{ Survivor.instance = new Uninitialized(); if (!Trace.never()) throw new Boom(); }}
            long work(int x) {{ {self.code.block(RETURNING, self.size)} return x; }} }}
            class Survivor {{ static Uninitialized instance;
            static {{ try {{ new Uninitialized(); }} catch (ExceptionInInitializerError expected) {{ Trace.note(1); }} }}
            {RUN} {{ return instance.work(x); }} }}"""

    def source(self, package: str) -> str:
        traps: list[Callable[[], str]] = [
            self.mixed, self.handlers, self.slots, self.monitors, self.expressions, self.finals, self.enums, self.constructors, self.switches,
            self.absent, self.drops, self.recursion, self.interfaces, self.callers, self.failed_initialization,
        ]
        return f"package {package};\nimport runtime.Trace;\nimport runtime.Trace.*;\n" + "".join(f"{trap()}\n" for trap in traps)
