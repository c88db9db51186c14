"""The architecture registry and the network factory."""

from torch import Tensor

from ssm_core.models.align import Align
from ssm_core.models.config import NetworkConfig, get_embedding_key
from ssm_core.models.dff import Dff
from ssm_core.models.mgfsn import Mgfsn
from ssm_core.models.network import Network
from ssm_core.models.siamese import Bilstm, Cbow, Cnn

ARCHITECTURES: dict[str, type[Network]] = {
    "align": Align,
    "dff": Dff,
    "mgfsn": Mgfsn,
    "cbow": Cbow,
    "cnn": Cnn,
    "bilstm": Bilstm,
}


def build_network(config: NetworkConfig, tensors: dict[str, Tensor]) -> Network:
    """Build an untrained network from `config` and the embedding matrices in `tensors`."""
    keys = {unit: get_embedding_key(unit) for unit in config.units}
    tables = {unit: tensors[key] for unit, key in keys.items() if key in tensors}
    return ARCHITECTURES[config.architecture](config, tables)
