"""Record the fields of TensorFlow 1.15.5's messages: `python record_protos.py`, on a Python that has it."""

import json
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto

RECORD = Path(__file__).parent / "data" / "protos.json"
LEFT_OUT = {"any_info", "any_list", "composite_tensor", "object_graph_def"}  # minigraph does not declare these fields
ROOTS = "Event MetaGraphDef VariableDef CheckpointState BundleHeaderProto BundleEntryProto Example ProjectorConfig"


def describe(pool):
    """One line for each message and enum that the roots lead to."""
    found = {}
    waiting = [pool.FindMessageTypeByName("tensorflow." + name) for name in ROOTS.split()]
    while waiting:
        message = waiting.pop()
        if message.full_name in found:
            continue
        lines = []
        for field in sorted(message.fields, key=lambda field: field.number):
            if field.name in LEFT_OUT:
                continue
            named = field.message_type or field.enum_type
            oneof = field.containing_oneof
            kind = named.name if named else field.type
            lines.append(f"{field.number} {field.name} {kind} {layout(field)} {oneof.name if oneof else ''}".strip())
            if field.message_type:
                waiting.append(named)
            elif named:
                found[named.full_name] = " ".join(f"{value.name}={value.number}" for value in named.values)
        found[message.full_name] = ", ".join(lines)
    return found


def layout(field):
    if not (field.is_repeated if hasattr(field, "is_repeated") else field.label == field.LABEL_REPEATED):
        return "one"
    if field.message_type and field.message_type.GetOptions().map_entry:
        return "map"
    options, file = field.GetOptions(), FileDescriptorProto.FromString(field.containing_type.file.serialized_pb)
    packed = options.packed if options.HasField("packed") else file.syntax == "proto3"
    return "many" if packed else "unpacked"


if __name__ == "__main__":
    from tensorflow.contrib.tensorboard.plugins import projector  # noqa: F401, importing fills the pool
    from tensorflow.core.protobuf import tensor_bundle_pb2

    RECORD.write_text(json.dumps(describe(tensor_bundle_pb2.DESCRIPTOR.pool), indent=0, sort_keys=True) + "\n")
