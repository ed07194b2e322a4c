"""Seeded random Java statements and expressions. They always end, and show their values and effects to runtime/Trace.java."""
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

TYPES = ["int"] * 4 + ["long", "long", "double", "float", "boolean", "byte", "char", "String", "Object", "Box", "int[]", "byte[]", "boolean[]"]
CAUGHT = ["Boom", "IllegalStateException", "IllegalArgumentException", "ArithmeticException"]


@dataclass(frozen=True)
class Variable:
    type: str
    name: str
    is_assignable: bool = True


@dataclass(frozen=True)
class Scope:
    """What may be used at a place. `jumps` are statements that leave it, and `effects` those that only this class can have."""

    variables: tuple[Variable, ...] = ()
    jumps: tuple[str, ...] = ()
    effects: tuple[str, ...] = ()
    loops: int = 0
    may_throw: bool = False

    def having(self, *variables: Variable) -> "Scope":
        return replace(self, variables=(*self.variables, *variables))


class Statements:
    """Sizes count simple statements or operators. `favoured` names the compound statements that should be most common."""

    def __init__(self, random: Random, *favoured: str) -> None:
        self.random, self.names = random, 0
        self.compounds: list[Callable[[Scope, int], str]] = [
            self.branch, self.branch, self.loop, self.loop, self.scoped, self.attempt, self.cleanup, self.switch, self.machine, self.deep,
            *[getattr(self, name) for name in favoured] * 8,
        ]

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def shares(self, size: int, count: int) -> list[int]:
        cuts = sorted(self.random.randint(0, size) for _ in range(count - 1))
        return [end - start for start, end in zip([0, *cuts], [*cuts, size], strict=True)]

    def leaf(self, kind: str, scope: Scope) -> str:
        names = [it.name for it in scope.variables if it.type == kind]
        if names and self.random.random() < 0.85:
            return self.random.choice(names)
        number = self.random.randint(1, 300)
        return {
            "int": f"Trace.next({number})", "long": f"{number * 7_000_000_001}L", "double": f"{number}.25", "float": f"{number}.5f",
            "boolean": "Trace.oneIn(2)", "byte": f"(byte) {number}", "char": f"(char) {number * 200}", "String": f'"s{number}"',
            "Object": "(Object) null", "Box": f"new Box({number}, null, 0)",
        }.get(kind, f"new {kind[:-2]}[4]")

    def value(self, kind: str, scope: Scope, size: int = 2) -> str:
        """An expression. Only one of type Object can be null."""
        if size <= 0:
            return self.leaf(kind, scope)
        forms = {
            "int": ["(<int> + <int>)", "(<int> * 31 ^ <int>)", "(int) (<long> >> <int>)", "Trace.take(<Object>, <int>)", "(<byte> + <char>)",
                    "Trace.takeHidden(Trace.hidden(), <int>)", "Trace.takeString(null, <int>)", "(<int[]>)[<int> & 3]", "(<Box>).open(<int>)",
                    "Trace.take(Trace.oneIn(2) ? new StringBuilder(<String>) : new StringBuffer(), <int>)",
                    *["Trace.maybeThrow(<int>)", "(<int> / (Trace.next(<int>) & 15))"] * scope.may_throw],
            "long": ["(<long> * 33 + <int>)", "(<long> - <long>)", "((long) <double> ^ <long>)", "(<Box>).value"],
            "double": ["(<double> / 3 + <int>)", "(<float> - <double>)", "(double) <long>"],
            "float": ["(<float> / 2 - <int>)", "(float) <double>"],
            "boolean": ["(<int> < <int>)", "(<boolean> && <boolean>)", "(<boolean> || <long> > <long>)", "(<Object> instanceof Box)", "Trace.oneIn(2)"],
            "byte": ["(byte) <int>"],
            "char": ["(char) <int>"],
            "String": ["Trace.cut(<String> + <int> + <String>)", "String.valueOf(<long>)"],
            "Object": ["(Object) <String>", "(Object) <Box>", "(Object) <int[]>", "(Object) new Object[] {<Object>, <long>, <Object>}"],
            "Box": ["new Box(<long>, <Object>, <int>)"],
        }.get(kind, [f"new {kind} {{{', '.join([f'<{kind[:-2]}>'] * 4)}}}"])
        form = f"(<boolean> ? <{kind}> : <{kind}>)" if self.random.random() < 0.12 else self.random.choice(forms)
        return self.fill(form, scope, size - 1)

    def fill(self, form: str, scope: Scope, size: int = 2) -> str:
        """Puts an expression in the place of each <TYPE>."""
        holes = sum(form.count(f"<{kind}>") for kind in set(TYPES))
        if size > 8 and not holes:
            return f"(Trace.next({self.value('int', scope, size)}) % 2 == 0)"
        sizes, text = self.shares(size, holes or 1), ""
        while found := [(at, kind) for kind in TYPES if (at := form.find(f"<{kind}>")) >= 0]:
            at, kind = min(found)
            text += form[:at] + ("\n" if sizes[-1] > 4 else "") + self.value(kind, scope, sizes.pop())
            form = form[at + len(kind) + 2 :]
        return text + form

    def simple(self, scope: Scope) -> str:
        roll, assignable = self.random.random(), [it for it in scope.variables if it.is_assignable]
        if roll < 0.5 and assignable:
            target = self.random.choice(assignable)
            if target.type == "int" and roll < 0.1:
                return f"{target.name} += {self.random.choice([1, -7, 300])};"
            if target.type.endswith("[]") and roll < 0.4:
                return self.fill(f"{target.name}[<int> & 3] = <{target.type[:-2]}>;", scope, 1)
            return f"{target.name} = {self.value(target.type, scope)};"
        if roll < 0.55 and scope.jumps:
            return f"if (Trace.oneIn(40)) {self.fill(self.random.choice(scope.jumps), scope, 0)}"
        if 0.55 <= roll < 0.7 and scope.effects:
            return self.fill(self.random.choice(scope.effects), scope, 1)
        if 0.7 <= roll < 0.78 and scope.may_throw:
            return self.fill("Trace.maybeThrow(<int>);", scope, 0)
        if roll > 0.985:
            return "Trace.noteLine();"
        return f"Trace.note({self.random.choice(scope.variables).name if scope.variables else 1});"

    def block(self, scope: Scope, size: int) -> str:
        lines, own = [], len(scope.variables)
        while size > 0:
            roll, used = self.random.random(), 1
            if roll < 0.12 or len(scope.variables) < 3:
                variable = Variable(self.random.choice(TYPES), self.name("v"))
                lines.append(f"{variable.type} {variable.name} = {self.value(variable.type, scope, 1)};")
                scope = scope.having(variable)
            elif roll < 0.35 and size > 2:
                used = self.random.randint(2, size if self.random.random() < 0.3 else min(size, 8))
                lines.append(self.random.choice(self.compounds)(scope, used - 1))
            else:
                lines.append(self.simple(scope))
            size -= used
        lines += [f"Trace.note({it.name});" for it in scope.variables[own:] if self.random.random() < 0.6]
        return "{\n" + "".join(f"{line}\n" for line in lines) + "}"

    def branch(self, scope: Scope, size: int) -> str:
        then, otherwise = self.shares(size, 2)
        return f"if ({self.value('boolean', scope, 1)} ^ Trace.oneIn(2)) {self.block(scope, then)} else {self.block(scope, otherwise)}"

    def loop(self, scope: Scope, size: int) -> str:
        if scope.loops >= 2:
            return self.scoped(scope, size)
        label, counter = self.name("loop"), self.name("i")
        inner = replace(scope, loops=scope.loops + 1, jumps=(*scope.jumps, *[f"break {label};", f"continue {label};"] * 2))
        body = self.block(inner.having(Variable("int", counter, is_assignable=False)), size)
        if self.random.random() < 0.5:
            return f"{label}: for (int {counter} = 0; {counter} < 3; {counter}++) {body}"
        return f"{{ int {counter} = 0;\n{label}: do {body} while (++{counter} < 2); }}"

    def scoped(self, scope: Scope, size: int) -> str:
        """Blocks side by side, so that values of one and of two slots take each other's slots."""
        blocks = []
        for share in self.shares(size, 2):
            variables = [Variable(self.random.choice(["int", "long", "double", "String"]), self.name("s")) for _ in range(2)]
            declared = "".join(f"{it.type} {it.name} = {self.value(it.type, scope, 0)};\n" for it in variables)
            noted = "".join(f"Trace.note({it.name});\n" for it in variables)
            blocks.append(f"{{\n{declared}{self.block(scope.having(*variables), share)}\n{noted}}}")
        return f"{{ {' '.join(blocks)} }}"

    def attempt(self, scope: Scope, size: int) -> str:
        text = f"try {self.block(replace(scope, may_throw=True), size - size // 4)}"
        caught = self.random.sample(CAUGHT, self.random.randint(0, 2))
        if not (caught and scope.may_throw and self.random.random() < 0.6):
            caught.append(self.random.choice(["RuntimeException", "Exception"]))
        for kind, share in zip(caught, self.shares(size // 4, len(caught)), strict=True):
            name = self.name("e")
            seen = "".join(f"Trace.note({it.name});\n" for it in self.random.sample(scope.variables, min(3, len(scope.variables))))
            text += f" catch ({kind} {name}) {{\nTrace.note({name});\n{seen}{self.block(scope, share)} }}"
        return text

    def cleanup(self, scope: Scope, size: int) -> str:
        # javac copies a finally block for each jump out of the try.
        body = self.block(replace(scope, jumps=scope.jumps[-1:]), size)
        return f"try {body} finally {self.block(replace(scope, jumps=()), min(4, 1 + size // 8))}"

    def locked(self, scope: Scope, size: int) -> str:
        lock = self.name("lock")
        held = f"Trace.note(Thread.holdsLock({lock}));"
        body = self.block(replace(scope, effects=(*scope.effects, held)), size)
        return f"{{ Object {lock} = new Object();\nsynchronized ({lock}) {body}\n{held} }}"

    def cases(self, labels: list[str], scope: Scope, size: int) -> str:
        """The cases in the order given, of which some fall through."""
        return "".join(
            f"{label}: {self.block(scope, share)}{' break;' if self.random.random() < 0.8 else ''}\n"
            for label, share in zip(labels, self.shares(size, len(labels)), strict=True)
        )

    def switch(self, scope: Scope, size: int) -> str:
        count = self.random.randint(2, max(2, min(size, 12)))
        key, step = f"Trace.next(0) % {count + 1}", self.random.choice([1, 1, 1009, 0])
        labels = ["default", *(f"case {i * step}" if step else f'case "{i}"' for i in range(count))]
        self.random.shuffle(labels)
        return f"switch ({f'{key} * {step}' if step else f'String.valueOf({key})'}) {{\n{self.cases(labels, scope, size)}}}"

    def machine(self, scope: Scope, size: int) -> str:
        """A switch in a loop, as an interpreter is."""
        if scope.loops:
            return self.switch(scope, size)
        counter = self.name("step")
        return f"for (int {counter} = 0; {counter} < 8; {counter}++) {self.switch(replace(scope, loops=2), size)}"

    def deep(self, scope: Scope, size: int) -> str:
        return f"Trace.note({self.value(self.random.choice(['int', 'long', 'Box', 'Object']), scope, 2 * size)});"
