"""The ops, a file to a family. Each op's kernel, shape rule, gradient rule and public function stand together."""
