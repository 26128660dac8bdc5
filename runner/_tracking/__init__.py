"""MLflow. It is imported only in processes of its own, and so never disturbs the caller's."""
