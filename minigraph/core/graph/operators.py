"""Python's operators on tensors and variables. Each builds an op; none computes anything."""

from typing import Any, Generic, NoReturn, TypeAlias, TypeVar

from . import hooks

TensorLike: TypeAlias = Any  # a tensor, a variable, an array, a number, a string, or nested lists of those
Result = TypeVar("Result")  # a Tensor


class NoValueYet(TypeError):
    """A tensor was used where Python needs an actual value."""


class Operators(Generic[Result]):
    """`==` is left alone, so that tensors can be keys of a feed_dict."""

    __array_priority__ = 100  # makes `array * tensor` come here, not multiply element by element

    def _apply(self, name: str, *operands: TensorLike) -> Result:
        function: Any = hooks.operators.get(name, hooks.outside)
        result: Result = function(*operands)
        return result

    # fmt: off
    def __add__(self, other: TensorLike) -> Result: return self._apply("add", self, other)
    def __radd__(self, other: TensorLike) -> Result: return self._apply("add", other, self)
    def __sub__(self, other: TensorLike) -> Result: return self._apply("sub", self, other)
    def __rsub__(self, other: TensorLike) -> Result: return self._apply("sub", other, self)
    def __mul__(self, other: TensorLike) -> Result: return self._apply("mul", self, other)
    def __rmul__(self, other: TensorLike) -> Result: return self._apply("mul", other, self)
    def __truediv__(self, other: TensorLike) -> Result: return self._apply("truediv", self, other)
    def __rtruediv__(self, other: TensorLike) -> Result: return self._apply("truediv", other, self)
    def __floordiv__(self, other: TensorLike) -> Result: return self._apply("floordiv", self, other)
    def __rfloordiv__(self, other: TensorLike) -> Result: return self._apply("floordiv", other, self)
    def __mod__(self, other: TensorLike) -> Result: return self._apply("mod", self, other)
    def __rmod__(self, other: TensorLike) -> Result: return self._apply("mod", other, self)
    def __pow__(self, other: TensorLike) -> Result: return self._apply("pow", self, other)
    def __rpow__(self, other: TensorLike) -> Result: return self._apply("pow", other, self)
    def __matmul__(self, other: TensorLike) -> Result: return self._apply("matmul", self, other)
    def __rmatmul__(self, other: TensorLike) -> Result: return self._apply("matmul", other, self)
    def __and__(self, other: TensorLike) -> Result: return self._apply("and", self, other)
    def __rand__(self, other: TensorLike) -> Result: return self._apply("and", other, self)
    def __or__(self, other: TensorLike) -> Result: return self._apply("or", self, other)
    def __ror__(self, other: TensorLike) -> Result: return self._apply("or", other, self)
    def __xor__(self, other: TensorLike) -> Result: return self._apply("xor", self, other)
    def __rxor__(self, other: TensorLike) -> Result: return self._apply("xor", other, self)
    def __lt__(self, other: TensorLike) -> Result: return self._apply("less", self, other)
    def __le__(self, other: TensorLike) -> Result: return self._apply("less_equal", self, other)
    def __gt__(self, other: TensorLike) -> Result: return self._apply("greater", self, other)
    def __ge__(self, other: TensorLike) -> Result: return self._apply("greater_equal", self, other)
    def __neg__(self) -> Result: return self._apply("neg", self)
    def __abs__(self) -> Result: return self._apply("abs", self)
    def __invert__(self) -> Result: return self._apply("not", self)
    def __getitem__(self, key: Any) -> Result: return self._apply("getitem", self, key)
    # fmt: on

    def _refuse(self, use: str, cure: str) -> NoReturn:
        raise NoValueYet(f"{self!r} cannot be {use}: it has no value until a session runs it. {cure}")

    def __iter__(self) -> NoReturn:
        self._refuse("iterated over", "Use tf.unstack or tf.map_fn, or iterate over sess.run(tensor).")

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        self._refuse("made into a NumPy array", "Use sess.run(tensor), or the tf function in place of NumPy's.")

    def __float__(self) -> NoReturn:
        self._refuse("used as a Python number", "Use sess.run(tensor).")

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        self._refuse("assigned to by index", "Build a new tensor with tf.where or tf.concat, or use tf.scatter_update.")
