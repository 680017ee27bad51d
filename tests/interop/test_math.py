"""`math` against Python: its parser, its fractions, and mpmath at 400 digits for what is no fraction."""

import ast
import json
import math
import operator
import random
import re
import subprocess
from decimal import Decimal
from fractions import Fraction

import mpmath
from programs import PROBE

COUNT = 4000
mpmath.mp.dps = 400
FUNCTIONS = "sin cos tan asin acos atan sinh cosh tanh exp ln log10 log2 sqrt cbrt abs floor ceil round".split()
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: lambda a, b: whole(math.floor, a / b),
    ast.Mod: lambda a, b: a - b * like(a, whole(math.floor, a / b)),
}


class NoValue(Exception):
    """Python has no real number for it, or none in the range that is tested."""


def real(value):
    return mpmath.mpf(value.numerator) / value.denominator if isinstance(value, Fraction) else value


def like(model, value):
    return value if isinstance(model, Fraction) else real(value)


def fraction(value):
    if isinstance(value, Fraction):
        return value
    mantissa, exponent = value.man_exp
    return int(mpmath.sign(value)) * abs(int(mantissa)) * Fraction(2) ** int(exponent)


def whole(rounding, value):
    """A value that is within rounding error of a whole number is that number."""
    value = fraction(value)
    if abs(value) > 10**200:
        raise NoValue
    return Fraction(round(value) if 0 < abs(value - round(value)) < abs(value) / 10**380 else rounding(value))


def call(name, value):
    if name in ("floor", "ceil", "round"):
        return whole({"floor": math.floor, "ceil": math.ceil, "round": round}[name], value)
    if name == "abs":
        return abs(value)
    if name == "cbrt":
        return mpmath.sign(real(value)) * mpmath.cbrt(abs(real(value)))
    if name in ("exp", "sinh", "cosh") and abs(value) > 700:
        raise NoValue
    return mpmath.log(real(value), 2) if name == "log2" else getattr(mpmath, name)(real(value))


def power(base, exponent):
    if base and abs(real(exponent) * mpmath.log10(abs(real(base)))) > 300:
        raise NoValue
    if isinstance(base, Fraction) and isinstance(exponent, Fraction) and exponent.denominator == 1 and abs(exponent) < 1000:
        return base**exponent
    return real(base) ** real(exponent)


def value_of(node, source):
    match node:
        case ast.Constant():
            value = Fraction(ast.get_source_segment(source, node))
        case ast.Name(id=name):
            value = +getattr(mpmath, name)
        case ast.UnaryOp(operand=operand):
            value = -value_of(operand, source)
        case ast.Call(func=function, args=[argument]):
            value = call(function.id, value_of(argument, source))
        case ast.BinOp(left=left, op=ast.Pow(), right=right):
            value = power(value_of(left, source), value_of(right, source))
        case ast.BinOp(left=left, op=sign, right=right):
            a, b = value_of(left, source), value_of(right, source)
            value = OPERATORS[type(sign)](*((a, b) if type(a) is type(b) else (real(a), real(b))))
    if isinstance(value, mpmath.mpc) or not mpmath.isfinite(real(value)) or abs(value) > 1e300 or 0 < abs(value) < 1e-300:
        raise NoValue
    return value


def expression(chance, depth):
    """Brackets are left to chance, so that precedence decides."""
    kind = chance.random() * (1 if depth else 0.25)
    if kind < 0.25:
        numbers = [chance.randint(0, 12), chance.randint(1, 9999), round(chance.uniform(0, 20), 3), "pi", "e"]
        numbers.append(f"{chance.randint(1, 99)}e{chance.randint(-40, 40)}")
        return str(chance.choices(numbers, [8, 3, 5, 1, 1, 2])[0])
    inner = expression(chance, depth - 1)
    if kind < 0.45:
        return f"{chance.choice(FUNCTIONS)}({inner})" + chance.choice(["", "", "^2", "**3"])
    if kind < 0.5:
        return f"-{inner}"
    if kind < 0.6:
        return f"({inner})"
    if kind < 0.63:
        return f"{chance.randint(100, 99999)} * (1 + 0.0{chance.randint(1, 99)} / 12)^{chance.randint(12, 480)}"
    sign = chance.choices(["+", "-", "*", "/", "//", "%", "^", "**"], [4, 4, 4, 4, 1, 1, 1, 1])[0]
    return chance.choice([" ", " ", ""]).join([inner, sign, expression(chance, depth - 1)])


def cases(seed):
    chance, found = random.Random(seed), {}
    while len(found) < COUNT:
        text = expression(chance, chance.randint(1, 4))
        source = text.replace("^", "**")
        try:
            if len(text) <= 300:
                found[text] = value_of(ast.parse(source, mode="eval").body, source)
        except (NoValue, ZeroDivisionError):
            continue
    return found


def answers(expressions, config):
    with subprocess.Popen(
        [PROBE, "--config", config, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:

        def ask(number, method, params):
            server.stdin.write(
                json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}).encode() + b"\n"
            )
            server.stdin.flush()
            return json.loads(server.stdout.readline())["result"]

        ask(
            0,
            "initialize",
            {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}},
        )
        server.stdin.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
        for number, text in enumerate(expressions, 1):
            result = ask(number, "tools/call", {"name": "calculate", "arguments": {"expression": text}})
            yield text, result["content"][0]["text"], result.get("isError", False)


def is_right(answer, value):
    """Every digit that is given must be right, and an inexact answer must have ten."""
    answer = answer.removesuffix(" (an angle with no unit is in radians)")
    if not re.fullmatch(r"(approx\. )?-?\d+(\.\d+)?(e-?\d+)?", answer):
        return False
    given, value = Decimal(answer.removeprefix("approx. ")), fraction(value)
    error = abs(Fraction(given) - value)
    if not answer.startswith("approx."):
        return error <= abs(value) / 10**350
    last_place = Fraction(10) ** given.as_tuple().exponent
    return error <= min(last_place * Fraction(51, 100), abs(value) * Fraction(51, 10**11))


def test_no_answer_is_wrong_and_few_are_refused(tmp_path):
    config = tmp_path / "math.toml"
    config.write_text('[[skills]]\nname = "math"\n')
    expected = cases(seed=19)
    given = list(answers(expected, config))
    wrong = [(text, answer) for text, answer, is_error in given if not is_error and not is_right(answer, expected[text])]
    refused = [(text, answer) for text, answer, is_error in given if is_error]
    print(f"{len(given)} expressions: {len(wrong)} wrong, {len(refused)} refused", *refused, sep="\n")
    assert len(given) == COUNT and wrong == []
    assert len(refused) < COUNT * 0.02
