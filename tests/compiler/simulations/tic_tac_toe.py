from random import choice


def winner(board):
    lines = board + [list(column) for column in zip(*board)]  # noqa: B905
    lines.append([board[i][i] for i in range(3)])
    lines.append([board[i][2 - i] for i in range(3)])
    for line in lines:
        if "".join(line) in ("XXX", "OOO"):
            return line[0]
    return None


def play():
    board = [[" " for _ in range(3)] for _ in range(3)]
    turn = "X"
    while winner(board) == None:  # noqa: E711
        free = [(r, c) for r in range(3) for c in range(3) if board[r][c] == " "]
        if len(free) == 0:
            return "draw"
        r, c = choice(free)
        board[r][c] = turn
        turn = "O" if turn == "X" else "X"
    return "%s wins" % winner(board)  # noqa: UP031
