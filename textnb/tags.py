"""The class of each kind of saved classifier. Tags are part of the model format: add to them, and never change one."""

from textnb.methods.base import Scorer


def classifier_type(tag: str) -> type[Scorer]:
    """Import only the class that is asked for, so that opening a model loads no other family."""
    match tag:
        case "textbook":
            from textnb.methods.textbook import Textbook

            return Textbook
        case "stack":
            from textnb.methods.stack import Stack

            return Stack
        case "tag_bayes":
            from textnb.methods.tag_bayes import TagBayes

            return TagBayes
        case "mail":
            from textnb.methods.mail import Mail

            return Mail
        case "frozen":
            from textnb.methods.frozen import Frozen

            return Frozen
        case "gaussian":
            from textnb.methods.gaussian import Gaussian

            return Gaussian
        case "frozen_gaussian":
            from textnb.methods.frozen_gaussian import FrozenGaussian

            return FrozenGaussian
        case "linear":
            from textnb.methods.linear import Linear

            return Linear
        case "mixed":
            from textnb.methods.mixed import Mixed

            return Mixed
        case "network":
            from textnb.methods.network import BeliefNetwork

            return BeliefNetwork
        case "joint":
            from textnb.methods.joint import Joint

            return Joint
        case "neighbours":
            from textnb.methods.neighbours import Neighbours

            return Neighbours
        case "blend":
            from textnb.methods.blend import Blend

            return Blend
    raise ValueError(f"unknown kind of model {tag!r}")
