"""TensorFlow's protocol buffer messages. Each name in the two tables is an attribute of this module."""

import re
from array import array
from typing import TYPE_CHECKING, Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper
from google.protobuf.message import DecodeError as DecodeError

# A field is `number name type`. `T[]` is repeated and `K->V` is a map. `oneof` takes in all the fields after it.
_MESSAGES = """
TensorShapeProto: 2 dim TensorShapeProto.Dim[], 3 unknown_rank bool
TensorShapeProto.Dim: 1 size int64, 2 name string
TensorProto: 1 dtype DataType, 2 tensor_shape TensorShapeProto, 3 version_number int32, 4 tensor_content bytes,
    5 float_val float[], 6 double_val double[], 7 int_val int32[], 8 string_val bytes[], 9 scomplex_val float[],
    10 int64_val int64[], 11 bool_val bool[], 12 dcomplex_val double[], 13 half_val int32[],
    14 resource_handle_val ResourceHandleProto[], 15 variant_val VariantTensorDataProto[], 16 uint32_val uint32[],
    17 uint64_val uint64[]
ResourceHandleProto: 1 device string, 2 container string, 3 name string, 4 hash_code uint64, 5 maybe_type_name string,
    6 dtypes_and_shapes ResourceHandleProto.DtypeAndShape[]
ResourceHandleProto.DtypeAndShape: 1 dtype DataType, 2 shape TensorShapeProto
VariantTensorDataProto: 1 type_name string, 2 metadata bytes, 3 tensors TensorProto[]

GraphDef: 1 node NodeDef[], 2 library FunctionDefLibrary, 3 version int32, 4 versions VersionDef
VersionDef: 1 producer int32, 2 min_consumer int32, 3 bad_consumers int32[]
NodeDef: 1 name string, 2 op string, 3 input string[], 4 device string, 5 attr string->AttrValue,
    6 experimental_debug_info NodeDef.ExperimentalDebugInfo
NodeDef.ExperimentalDebugInfo: 1 original_node_names string[], 2 original_func_names string[]
AttrValue: oneof value, 1 list AttrValue.ListValue, 2 s bytes, 3 i int64, 4 f float, 5 b bool, 6 type DataType,
    7 shape TensorShapeProto, 8 tensor TensorProto, 9 placeholder string, 10 func NameAttrList
AttrValue.ListValue: 2 s bytes[], 3 i int64[], 4 f float[], 5 b bool[], 6 type DataType[], 7 shape TensorShapeProto[],
    8 tensor TensorProto[], 9 func NameAttrList[]
NameAttrList: 1 name string, 2 attr string->AttrValue
FunctionDefLibrary: 1 function FunctionDef[], 2 gradient GradientDef[]
FunctionDef: 1 signature OpDef, 3 node_def NodeDef[], 4 ret string->string, 5 attr string->AttrValue,
    6 control_ret string->string, 7 arg_attr uint32->FunctionDef.ArgAttrs
FunctionDef.ArgAttrs: 1 attr string->AttrValue
GradientDef: 1 function_name string, 2 gradient_func string
OpList: 1 op OpDef[]
OpDef: 1 name string, 2 input_arg OpDef.ArgDef[], 3 output_arg OpDef.ArgDef[], 4 attr OpDef.AttrDef[], 5 summary string,
    6 description string, 8 deprecation OpDeprecation, 16 is_aggregate bool, 17 is_stateful bool,
    18 is_commutative bool, 19 allows_uninitialized_input bool, 20 control_output string[]
OpDef.ArgDef: 1 name string, 2 description string, 3 type DataType, 4 type_attr string, 5 number_attr string,
    6 type_list_attr string, 16 is_ref bool
OpDef.AttrDef: 1 name string, 2 type string, 3 default_value AttrValue, 4 description string, 5 has_minimum bool,
    6 minimum int64, 7 allowed_values AttrValue
OpDeprecation: 1 version int32, 2 explanation string

MetaGraphDef: 1 meta_info_def MetaGraphDef.MetaInfoDef, 2 graph_def GraphDef, 3 saver_def SaverDef,
    4 collection_def string->CollectionDef, 5 signature_def string->SignatureDef, 6 asset_file_def AssetFileDef[]
MetaGraphDef.MetaInfoDef: 1 meta_graph_version string, 2 stripped_op_list OpList, 4 tags string[],
    5 tensorflow_version string, 6 tensorflow_git_version string, 7 stripped_default_attrs bool
SaverDef: 1 filename_tensor_name string, 2 save_tensor_name string, 3 restore_op_name string, 4 max_to_keep int32,
    5 sharded bool, 6 keep_checkpoint_every_n_hours float, 7 version SaverDef.CheckpointFormatVersion
CollectionDef: oneof kind, 1 node_list CollectionDef.NodeList, 2 bytes_list CollectionDef.BytesList,
    3 int64_list CollectionDef.Int64List, 4 float_list CollectionDef.FloatList
CollectionDef.NodeList: 1 value string[]
CollectionDef.BytesList: 1 value bytes[]
CollectionDef.Int64List: 1 value int64[]
CollectionDef.FloatList: 1 value float[]
SignatureDef: 1 inputs string->TensorInfo, 2 outputs string->TensorInfo, 3 method_name string
TensorInfo: 2 dtype DataType, 3 tensor_shape TensorShapeProto,
    oneof encoding, 1 name string, 4 coo_sparse TensorInfo.CooSparse
TensorInfo.CooSparse: 1 values_tensor_name string, 2 indices_tensor_name string, 3 dense_shape_tensor_name string
AssetFileDef: 1 tensor_info TensorInfo, 2 filename string
VariableDef: 1 variable_name string, 2 initializer_name string, 3 snapshot_name string,
    4 save_slice_info_def SaveSliceInfoDef, 5 is_resource bool, 6 initial_value_name string, 7 trainable bool,
    8 synchronization VariableSynchronization, 9 aggregation VariableAggregation
SaveSliceInfoDef: 1 full_name string, 2 full_shape int64[], 3 var_offset int64[], 4 var_shape int64[]

CheckpointState: 1 model_checkpoint_path string, 2 all_model_checkpoint_paths string[],
    3 all_model_checkpoint_timestamps double[], 4 last_preserved_timestamp double
BundleHeaderProto: 1 num_shards int32, 2 endianness BundleHeaderProto.Endianness, 3 version VersionDef
BundleEntryProto: 1 dtype DataType, 2 shape TensorShapeProto, 3 shard_id int32, 4 offset int64, 5 size int64,
    6 crc32c fixed32, 7 slices TensorSliceProto[]
TensorSliceProto: 1 extent TensorSliceProto.Extent[]
TensorSliceProto.Extent: 1 start int64, oneof has_length, 2 length int64

Event: 1 wall_time double, 2 step int64,
    oneof what, 3 file_version string, 4 graph_def bytes, 5 summary Summary, 6 log_message LogMessage,
    7 session_log SessionLog, 8 tagged_run_metadata TaggedRunMetadata, 9 meta_graph_def bytes
LogMessage: 1 level LogMessage.Level, 2 message string
SessionLog: 1 status SessionLog.SessionStatus, 2 checkpoint_path string, 3 msg string
TaggedRunMetadata: 1 tag string, 2 run_metadata bytes
Summary: 1 value Summary.Value[]
Summary.Value: 1 tag string, 7 node_name string, 9 metadata SummaryMetadata,
    oneof value, 2 simple_value float, 3 obsolete_old_style_histogram bytes, 4 image Summary.Image,
    5 histo HistogramProto, 6 audio Summary.Audio, 8 tensor TensorProto
Summary.Image: 1 height int32, 2 width int32, 3 colorspace int32, 4 encoded_image_string bytes
Summary.Audio: 1 sample_rate float, 2 num_channels int64, 3 length_frames int64, 4 encoded_audio_string bytes,
    5 content_type string
SummaryMetadata: 1 plugin_data SummaryMetadata.PluginData, 2 display_name string, 3 summary_description string
SummaryMetadata.PluginData: 1 plugin_name string, 2 content bytes
HistogramProto: 1 min double, 2 max double, 3 num double, 4 sum double, 5 sum_squares double, 6 bucket_limit double[],
    7 bucket double[]
ProjectorConfig: 1 model_checkpoint_path string, 2 embeddings EmbeddingInfo[], 3 model_checkpoint_dir string
EmbeddingInfo: 1 tensor_name string, 2 metadata_path string, 3 bookmarks_path string, 4 tensor_shape uint32[],
    5 sprite SpriteMetadata, 6 tensor_path string
SpriteMetadata: 1 image_path string, 2 single_image_dim uint32[]

Example: 1 features Features
Features: 1 feature string->Feature
Feature: oneof kind, 1 bytes_list BytesList, 2 float_list FloatList, 3 int64_list Int64List
BytesList: 1 value bytes[]
FloatList: 1 value float[]
Int64List: 1 value int64[]
"""


def _numbered(names: str, form: str = "{}", start: int = 0, step: int = 1) -> dict[str, int]:
    return {form.format(name): start + step * place for place, name in enumerate(names.split())}


_DTYPES = """FLOAT DOUBLE INT32 UINT8 INT16 INT8 STRING COMPLEX64 INT64 BOOL QINT8 QUINT8 QINT32 BFLOAT16 QINT16 QUINT16
    UINT16 COMPLEX128 HALF RESOURCE VARIANT UINT32 UINT64"""
_ENUMS = {
    "DataType": _numbered(f"INVALID {_DTYPES}", "DT_{}") | _numbered(_DTYPES, "DT_{}_REF", start=101),
    "VariableSynchronization": _numbered("AUTO NONE ON_WRITE ON_READ", "VARIABLE_SYNCHRONIZATION_{}"),
    "VariableAggregation": _numbered("NONE SUM MEAN ONLY_FIRST_REPLICA", "VARIABLE_AGGREGATION_{}"),
    "SaverDef.CheckpointFormatVersion": _numbered("LEGACY V1 V2"),
    "BundleHeaderProto.Endianness": _numbered("LITTLE BIG"),
    "LogMessage.Level": _numbered("UNKNOWN DEBUGGING INFO WARN ERROR FATAL", step=10),
    "SessionLog.SessionStatus": _numbered("STATUS_UNSPECIFIED START STOP CHECKPOINT"),
}


def _describe_file() -> Any:
    """What protoc would make of the tables. In proto3 every repeated number is packed, as TensorFlow's are."""
    file = descriptor_pb2.FileDescriptorProto(name="minigraph.proto", package="tensorflow", syntax="proto3")
    messages: dict[str, Any] = {}
    for full_name, fields in re.findall(r"(\S+): (.+)", _MESSAGES.replace(",\n", ",")):
        outer, _, name = full_name.rpartition(".")
        message = messages[full_name] = (messages[outer].nested_type if outer else file.message_type).add(name=name)
        for field in fields.split(","):
            match field.split():
                case ["oneof", name]:
                    message.oneof_decl.add(name=name)
                case words:
                    _add_field(message, full_name, *words)
    for full_name, values in _ENUMS.items():
        outer, _, name = full_name.rpartition(".")
        enum = (messages[outer] if outer else file).enum_type.add(name=name)
        for name, number in values.items():
            enum.value.add(name=name, number=number)
    return file


def _add_field(message: Any, message_name: str, number: str, name: str, kind: str) -> None:
    if "->" in kind:  # a map is a repeated message of a key and a value
        key, value = kind.split("->")
        entry = message.nested_type.add(name=name.title().replace("_", "") + "Entry", options={"map_entry": True})
        entry_name = f"{message_name}.{entry.name}"
        _add_field(entry, entry_name, "1", "key", key)
        _add_field(entry, entry_name, "2", "value", value)
        kind = f"{entry_name}[]"
    field = message.field.add(name=name, number=int(number))
    field.label = field.LABEL_REPEATED if kind.endswith("[]") else field.LABEL_OPTIONAL
    kind = kind.removesuffix("[]")
    if kind.islower():
        field.type = field.Type.Value(f"TYPE_{kind.upper()}")
    else:
        field.type = field.TYPE_ENUM if kind in _ENUMS else field.TYPE_MESSAGE
        field.type_name = f".tensorflow.{kind}"
    if message.oneof_decl:
        field.oneof_index = 0


def _message_class(descriptor: Any) -> Any:
    made = message_factory.GetMessageClass(descriptor)
    for nested in descriptor.nested_types:
        setattr(made, nested.name, _message_class(nested))
    # Let pickle find the class here. Left alone, it would look in protobuf's shared pool.
    made.__module__, made.__qualname__ = __name__, descriptor.full_name.removeprefix("tensorflow.")
    made.__reduce__ = lambda message: (made, (), message.__getstate__())
    if descriptor.name in ("Event", "GraphDef", "NodeDef", "Summary", "Example", "Features", "Feature", "FloatList"):
        made.__str__ = made.__repr__ = _as_text
    return made


def _as_text(message: Any) -> str:
    """Print as protobuf did for TensorFlow 1: attributes sorted, and 0.1 in float32 as 0.10000000149011612."""
    text = text_format.MessageToString(message, as_utf8=False)
    floats = re.compile(r"^( *(?:f|float_val|simple_value): | *value: (?=[-\d]+[.e]))(.+)$", re.MULTILINE)
    return floats.sub(lambda line: f"{line[1]}{array('f', [float(line[2])])[0]}", text)


_POOL = descriptor_pool.DescriptorPool()  # our own, as a real tensorflow package has these names in the shared one
_FILE = _POOL.AddSerializedFile(_describe_file().SerializeToString())
globals().update({name: _message_class(message) for name, message in _FILE.message_types_by_name.items()})
globals().update({name: EnumTypeWrapper(enum) for name, enum in _FILE.enum_types_by_name.items()})

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...
