"""Regenerate the weight-free ONNX graphs of the shipped networks: `python -m tools.export_graphs`.

Run it after changing a network's definition, or the tensor shapes of a shipped checkpoint.
"""

from ssm_core.files import write_directory_atomically
from ssm_core.models.onnx_backend import GRAPHS_DIRECTORY, get_graph_directory
from ssm_core.models.onnx_export import export_stage_graphs
from ssm_core.storage.catalogue import list_checkpoints
from ssm_core.storage.checkpoint import load_checkpoint


def main() -> None:
    with write_directory_atomically(GRAPHS_DIRECTORY) as staging:
        for entry in list_checkpoints()[0]:
            if not (entry.is_shipped and (network := entry.config.network)):
                continue
            weights = load_checkpoint(entry.directory).quantised_tensors
            directory = staging / get_graph_directory(network, weights).name
            if not directory.exists():
                directory.mkdir()
                export_stage_graphs(network, weights, directory)
                print(f"{directory.name}, from {entry.name}", flush=True)


if __name__ == "__main__":
    main()
