"""The last states of LSTMs over padded sentences."""

import torch
from torch import Tensor, nn
from torch._higher_order_ops import scan
from torch.nn.functional import embedding, linear
from torch.nn.utils.rnn import pack_padded_sequence

type State = tuple[Tensor, Tensor]  # hidden and cell
type _ScanResult = tuple[Tensor, Tensor]  # all hidden states, and the row of each last one


def run_fused_lstm(lstm: nn.LSTM, vectors: Tensor, mask: Tensor) -> Tensor:
    """Run `lstm` on padded `vectors` and return its [sentences, directions * hidden] states."""
    lengths = mask.sum(1).cpu()
    _, (hidden, _) = lstm(pack_padded_sequence(vectors, lengths, True, enforce_sorted=False))
    return torch.cat(hidden.unbind(), dim=1)


def _apply_gates(gates: Tensor, cell: Tensor | float) -> State:
    input_gate, forget_gate, cell_gate, output_gate = gates.chunk(4, dim=1)
    cell = forget_gate.sigmoid() * cell + input_gate.sigmoid() * cell_gate.tanh()
    return output_gate.sigmoid() * cell.tanh(), cell


def _scan_positions(inputs: Tensor, rows: Tensor, mask: Tensor, weight: Tensor) -> _ScanResult:
    """Advance all sentences by one position at a time, in a loop that `torch.export` takes."""

    def advance_state(state: State, tokens: Tensor) -> tuple[State, Tensor]:
        state = _apply_gates(torch.addmm(embedding(tokens, inputs), state[0], weight), state[1])
        return state, state[0].clone()

    first = _apply_gates(embedding(rows[:, 0], inputs), 0.0)
    _, later = scan(advance_state, first, rows.T[1:])
    last_rows = (mask.sum(1) - 1) * rows.shape[0] + torch.arange(rows.shape[0])
    return torch.cat([first[0][None], later]).flatten(0, 1), last_rows


def _scan_prefixes(inputs: Tensor, rows: Tensor, mask: Tensor, weight: Tensor) -> _ScanResult:
    """Like `_scan_positions`, but faster in training: compute each distinct prefix once."""
    nodes, last_rows = rows.new_zeros(2, len(rows))
    levels: list[Tensor] = []  # the prefixes of each length, as parent node * len(inputs) + token
    for tokens, is_active in zip(rows.T, mask.T, strict=True):
        keys = (nodes * len(inputs) + tokens)[is_active]
        prefixes, nodes[is_active] = keys.unique(return_inverse=True)
        last_rows[is_active] = nodes[is_active] + sum(map(len, levels))
        levels.append(prefixes)
    gates = inputs.index_select(0, torch.cat(levels) % len(inputs)).split([*map(len, levels)])
    states = [_apply_gates(gates[0], 0.0)]
    for prefixes, input_gates in zip(levels[1:], gates[1:], strict=True):
        hidden, cell = (each.index_select(0, prefixes // len(inputs)) for each in states[-1])
        states.append(_apply_gates(torch.addmm(input_gates, hidden, weight), cell))
    return torch.cat([hidden for hidden, _ in states]), last_rows


class TokenLstm(nn.LSTM):
    """A forward LSTM that applies its input weights once for each distinct token.

    That halves its cost on a CPU. On a GPU, the fused kernel is faster.
    """

    def project_inputs(self, vectors: Tensor) -> Tensor:
        """Convert the [tokens, input_size] `vectors` to the `inputs` of `compute_last_states`."""
        input_weight, _, input_bias, hidden_bias = self.parameters()
        return (
            linear(vectors, input_weight, input_bias + hidden_bias) if vectors.is_cpu else vectors
        )

    def compute_last_states(self, inputs: Tensor, rows: Tensor, mask: Tensor) -> Tensor:
        """Run over the [sentences, length] `rows` of `inputs`, and return [sentences, hidden]."""
        if not inputs.is_cpu:
            return run_fused_lstm(self, embedding(rows, inputs), mask)
        hidden_weight = list(self.parameters())[1].T
        iterate = _scan_positions if torch.compiler.is_exporting() else _scan_prefixes
        states, last_rows = iterate(inputs, rows, mask, hidden_weight)
        return embedding(last_rows, states)
